#pragma once

#include "core/base/progress.h"
#include "core/ir/history.h"
#include "core/ir/notation.h"
#include "views/canvas/groups.h"
#include "views/placement/buckets.h"
#include "views/state/node_group.h"

#include <unordered_map>

namespace graphstep::canvas {

/// Something that can have a box: a node, or an end of the graph. A constant has one only if no reader shows it.
struct Item {
    enum class Kind { Source, Node, Sink };

    Kind kind = Kind::Node;
    NodeId node;
    ValueId value;             ///< Of a source.
    int output = 0;            ///< Of a sink: which of the graph's outputs it is.
    bool isTransient = false;  ///< The pass inserts or removes it.
    bool isOnDataPath = true;  ///< False if it depends only on constants and on the shapes of the inputs.
};

/// A connection that exists at some step.
struct Wire {
    int from = 0;
    int fromPort = 0;  ///< -1 for a control edge.
    int to = 0;
    int toPort = 0;
    /// A wire that a transient node interrupts at other steps has no route of its own. It runs along these wires.
    std::vector<int> legs;

    bool isControl() const { return fromPort < 0; }
};

/// Everything that exists at any step of a history, in topological order, so that one picture can serve all steps.
struct Structure {
    /// `inferred` is the end of InferShape, which decides whether the shapes that the file stores can be shown.
    explicit Structure(HistoryPtr source, const Progress& progress = {}, const Revision& inferred = {},
                       Notation names = {});

    /// These take any revision whose ids agree with the history's, such as one of the pass before.
    bool exists(int item, const Revision& at) const;
    bool exists(const Wire& wire, const Revision& at) const;
    /// What leaves an item by a port, or what a sink receives. None if nothing does.
    ValueId valueAt(int item, int port, const Revision& at) const;

    /// The item that shows a node or value: for a folded constant, its first reader. -1 if there is none.
    int itemOf(NodeId node) const;
    int itemOf(ValueId value, const Revision& at) const;
    /// Whether the model has a node, as opposed to a pass inserting it.
    bool isInModel(NodeId node) const { return node && node.index() < history->base()->nodeCount(); }
    bool isFolded(ValueId value) const {
        return value && value.index() < foldedValues.size() && foldedValues[value.index()];
    }

    /// What the file says of a value that inference could not settle, if it is consistent. Otherwise null.
    const Fact* storedFact(ValueId value, const Revision& at) const;

    NodeGroupPtr nodeGroup(int group) const;

    enum class Direction { Upstream, Downstream };
    /// By item: whether it lies at most `reach` wires upstream or downstream of one of `starts`.
    std::vector<bool> reachable(std::vector<int> starts, Direction direction, int reach, const Revision& at) const;

    HistoryPtr history;
    Notation notation;
    std::vector<Item> items;
    std::vector<Wire> wires;
    placement::Buckets wiresInto;  ///< By item, in port order.
    placement::Buckets wiresOutOf;
    std::vector<int> transients;
    std::vector<Group> groups;

    std::vector<int> nodeItems;   ///< By node.
    std::vector<int> valueItems;  ///< By value, for those with no producer.
    std::vector<bool> foldedValues;
    std::unordered_map<ValueId, Fact> storedFacts;
};

using StructurePtr = std::shared_ptr<const Structure>;

}  // namespace graphstep::canvas
