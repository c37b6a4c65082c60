#pragma once

#include "core/ir/topology.h"
#include "passes/layout/plan.h"

#include <optional>

namespace graphstep {

/// A node that flattens each sample and feeds only a dense layer can read any axis order, if the layer's weights are
/// put in the same order. Gives those weights, or nothing if the node is not such a one.
std::optional<ReorderedWeights> weightsForFlattening(const Revision& inferred, const Graph& graph,
                                                     const Topology& topology, const Node& node,
                                                     const LayoutChange& change);

}  // namespace graphstep
