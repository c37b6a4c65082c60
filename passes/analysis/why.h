#pragma once

#include "core/ir/history.h"

// Each function takes a revision of InferShape, and tells only what was known by its step.
namespace graphstep {

class ExampleSizes;

/// One line of a derivation. The lines that follow it with a greater depth derive the numbers that it reads.
struct DerivationLink {
    int depth = 0;
    Place place;
    NodeId node;  ///< None where the derivation ends at an input or a weight.
    StepId step;
    /// "7 = ⌊(14 + 2 − 3) / 2⌋ + 1", or only "224" at an end.
    std::string equation;
    /// To follow the equation: "layer4/conv1", or "axis 2 of the input image".
    Sentence origin;
    /// The rule's reason, and the weights' sizes that it read. May be empty.
    std::string reason;
    std::string nodeName;
    /// The size that the line is about, and how it was computed. Unknown and null where that is no one number.
    Dim size;
    FormulaPtr formula;

    std::string text() const;
    /// The equation with an example number for each symbol: "28 = 14·2". Empty if it has no symbol.
    std::string example(const ExampleSizes& sizes) const;
};

struct Derivation {
    /// Nodes that only pass a size on get no link, and a number is derived once. Empty if the size is unknown.
    std::vector<DerivationLink> links;
    /// The whole path, those nodes included, for the canvas to light.
    std::vector<NodeId> nodes;
    std::vector<ValueId> values;

    /// The whole answer in a sentence: "It is computed in 7 steps from axis 2 of the input image."
    Sentence summary() const;
};

/// Throws Error if the rank is known and there is no such axis.
Derivation explainDim(const Revision& inferred, ValueId value, Axis axis);
/// A size in a subgraph that comes from the graph around it.
struct OuterSize {
    std::size_t link = 0;  ///< Where the inner derivation ends with it.
    ValueId value;         ///< In the outer graph.
    Axis axis;
};

/// Where a derivation in one of `owner`'s subgraphs goes on outside it.
std::vector<OuterSize> outerSizesOf(const Derivation& derivation, const Node& owner, int subgraph);
/// explainDim() at any depth, going on through the outer graphs. Its links name nodes of several graphs, so it is only
/// for printing: each has the node's full name in `nodeName`.
Derivation explainDim(const Revision& inferred, const ValueAddress& value, Axis axis);
/// One derivation for each of a Problem's or an Assumption's `sides`. `node` is the one that has them.
std::vector<Derivation> explainSides(const Revision& inferred, NodeId node, const std::vector<FormulaPtr>& sides);

/// Where knowledge stopped on the way to a shape that is not fully known.
struct Obstacle {
    NodeId node;  ///< None if it stopped at an input or a weight.
    Sentence cause;
    std::string remedy;  ///< What would unblock it. Empty if nothing would.
    std::vector<NodeId> nodes;
    std::vector<ValueId> values;
};

/// Nothing if the shape is known.
std::optional<Obstacle> explainUnknown(const Revision& inferred, ValueId value);

}  // namespace graphstep
