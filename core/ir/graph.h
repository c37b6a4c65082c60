#pragma once

#include "core/ir/fact.h"
#include "core/ir/ids.h"
#include "core/ir/signature.h"
#include "core/ir/source.h"

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace graphstep {

class Operator;
struct Quantization;

/// A tensor: one edge of the picture, however many nodes read it.
struct Value {
    enum class Kind {
        Input,     ///< Supplied by the caller.
        Weight,    ///< Stored with the model.
        Computed,  ///< A node's output. With no producer, a name that the file uses and never defines.
        Captured,  ///< Inside a region, a value of the enclosing graph.
    };

    std::string name;
    Kind kind = Kind::Computed;
    NodeId producer;
    /// Set for every constant: a weight, or the output of a constant node. Null for a weight of which not even the
    /// shape is at hand.
    WeightPtr weight;
    /// What the file says. Inference starts from it for inputs and weights, and only compares with it elsewhere.
    Fact stored;
    /// The layout that the file records from an earlier CorrectLayout.
    Layout storedLayout;
    /// A variable's attributes, or the record of the file's entry about this value. May be null.
    std::shared_ptr<const Source> source;
    /// Its scale and zero point, where the format keeps them with the tensor. Null if nodes take them as inputs.
    std::shared_ptr<const Quantization> quantization;

    /// After CorrectLayout: this holds the elements of `origin` in the original graph, changed by `change`.
    /// A value that was re-laid-out in place is its own origin. None if nothing changed.
    ValueId origin;
    LayoutChange change;
    bool removed = false;
};

/// What a binding made of a node's source record.
struct Meaning {
    enum class Status {
        Unknown,  ///< No binding knows the operator.
        Invalid,  ///< The record breaks its binding's rules.
        Partial,  ///< An attribute was not understood, so the node is inferred but neither run nor rewritten.
        Whole,
    };

    Status status = Status::Unknown;
    std::shared_ptr<const Operator> op;  ///< Null if Unknown or Invalid.
    /// Which of the node's inputs is the operator's input 0, 1… The others are parameters or captures.
    std::vector<int> dataInputs;
    std::shared_ptr<const Signature> signature;  ///< Null if Unknown.
    std::string problem;                         ///< Why it is not Whole.

    /// Whether the node's input at `position` is among `dataInputs`.
    bool isData(int position) const;
};

struct Node {
    std::string name;  ///< Need not be unique, and may be empty.
    /// The groups that hold it, outermost first, where the file says so by other means than the name.
    std::vector<std::string> scope;
    /// In the file's order, with no id for an absent optional input. The last `captureCount` feed its regions.
    std::vector<ValueId> inputs;
    int captureCount = 0;
    std::vector<ValueId> outputs;
    std::vector<NodeId> controlInputs;
    std::shared_ptr<const Source> source;
    Meaning meaning;
    /// Set on a transform that CorrectLayout inserted.
    std::optional<LayoutChange> transform;
    bool removed = false;

    int portCount() const { return static_cast<int>(inputs.size()) - captureCount; }
    /// Such as "W" or "x[1]".
    std::string inputName(int position) const;
    std::string outputName(int position) const;
    /// The name, or the type if it has none.
    const std::string& label() const { return name.empty() ? source->type : name; }
};

/// The tensors at a node's ports, in its order and with null for an absent one.
struct PortValues {
    std::vector<const Value*> inputs;
    std::vector<const Value*> outputs;
};

/// A use of a block: the nodes whose scope starts with `scope`, and the dictionaries that it reads and returns.
struct BlockInstance {
    std::vector<std::string> scope;
    std::string block;
    std::vector<std::pair<std::string, ValueId>> reads;
    std::vector<std::pair<std::string, ValueId>> returns;
};

/// Nodes and values in append-only arrays, so an id never changes its meaning; what is taken out is only marked.
/// The nodes need not be sorted and may form cycles.
class Graph {
public:
    ValueId addValue(Value value);
    /// Appends to `inputs` too.
    ValueId addInput(std::string name, Fact stored = {});
    ValueId addWeight(std::string name, WeightPtr weight);
    /// Makes the node the producer of its outputs, which must exist.
    NodeId addNode(Node node);
    /// Room for this many in all. Nodes and values are large, so growing by doubling is a tenth of a load.
    void reserve(std::size_t nodes, std::size_t values);

    std::size_t nodeCount() const { return m_nodes.size(); }
    std::size_t valueCount() const { return m_values.size(); }
    const Node& node(NodeId id) const { return m_nodes[id.index()]; }
    Node& node(NodeId id) { return m_nodes[id.index()]; }
    const Value& value(ValueId id) const { return m_values[id.index()]; }
    Value& value(ValueId id) { return m_values[id.index()]; }
    /// All that are not removed, in the order added.
    std::vector<NodeId> nodes() const;
    std::vector<ValueId> values() const;
    /// The first of that name, or none.
    ValueId findValue(std::string_view name) const;
    NodeId findNode(std::string_view name) const;
    /// Valid until a value is added.
    PortValues portValues(const Node& node) const;

    std::string name;
    /// The dialect and operator set version in which new nodes are spelled.
    std::string dialect;
    int version = 0;
    std::vector<ValueId> inputs;  ///< What the caller supplies, so no weights.
    std::vector<ValueId> outputs;
    std::vector<ValueId> captures;
    std::vector<BlockInstance> blocks;
    /// The original bytes, from which an export copies the fields that we do not know.
    SharedBytes record;

private:
    std::vector<Node> m_nodes;
    std::vector<Value> m_values;
};

}  // namespace graphstep
