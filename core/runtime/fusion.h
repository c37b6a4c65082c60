#pragma once

#include "core/ir/topology.h"

namespace graphstep {

/// One node that gives what a few do, without the tensors between them.
struct Fusion {
    std::vector<NodeId> members;  ///< In the order in which they would run.
    std::vector<ValueId> skipped;
    Node fused;
};

/// Layers with their residual sums and activations, `x * sigmoid(x)`, and quantizations that are undone at once. No
/// node is in two of them, and only members read what is skipped. The caller checks that nobody wants to see it.
std::vector<Fusion> findFusions(const Graph& graph, const Topology& topology);

}  // namespace graphstep
