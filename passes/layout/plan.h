#pragma once

#include "core/formats/binding/respell.h"
#include "core/ir/history.h"

#include <optional>
#include <vector>

namespace graphstep {

/// What a planner wants of one input of a node, or of one output of the graph.
struct Request {
    /// Undefined takes the tensor as it arrives. If it differs from a defined arriving layout, a transform is inserted.
    /// If the arriving layout is undefined, the tensor is labelled with it and nothing is inserted.
    Layout layout;
    /// What the input had in the previous run, or as written. Only shown.
    Layout previous;
};

/// New weights for a dense layer, whose features now come in another order.
struct ReorderedWeights {
    NodeId layer;
    int position = 0;
    WeightPtr weight;
};

/// What a planner decided for one node.
struct NodePlan {
    NodeId node;
    std::vector<Request> inputs;  ///< In the node's own order.
    std::vector<Layout> outputs;
    /// How each output differs from the original graph's. Missing ones are as they were.
    std::vector<LayoutChange> outputChanges;
    /// The node with its new parameters, if they change.
    std::optional<Respelled> respelled;
    /// For a node that flattens: what lets it read another layout. It is applied in the same step.
    std::optional<ReorderedWeights> readerWeights;
    /// A transpose of the model's own: its output is its input in another layout, which other readers may share.
    bool reorders = false;
    /// Such a transpose that is no longer needed: its readers take its input instead.
    bool cancelled = false;
    /// It follows a transform that the graph lacked when its shapes were inferred, so its rule is applied afresh.
    bool infersAgain = false;
    /// Why it wants what it wants, to follow the node's name: "reads elements in memory order".
    std::string reason;
    /// Something that could not be done. The node is marked and left as it is.
    std::string problem;
    bool problemIsConflict = false;
    /// For the algorithm shown beside the timeline: the line of the node's own step, and its variables.
    int line = -1;
    Metadata variables;
};

/// All that the rewriter needs from a planner.
struct LayoutPlan {
    struct Given {
        ValueId value;
        Layout layout;
        /// If the caller now supplies the input in another layout than the model was written for.
        LayoutChange change;
    };

    /// Layouts of inputs and weights that are known before the sweep.
    std::vector<Given> given;
    /// The inputs among them whose layout as written is only their format's convention.
    std::vector<ValueId> assumed;
    std::vector<NodePlan> nodes;  ///< In topological order.
    std::vector<Request> outputs;
    /// Consumers that need the same layout read one transform. NNVM gives each edge its own, under the same name.
    bool shareTransforms = true;
    /// The planner as a few plain lines, and which of them the rewriter's own steps carry out.
    std::vector<std::string> algorithm;
    int givenLine = -1;
    int labelLine = -1;
    int insertLine = -1;
};

}  // namespace graphstep
