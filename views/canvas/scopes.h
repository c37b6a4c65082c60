#pragma once

#include "core/ir/topology.h"

#include <string_view>

namespace graphstep::canvas {

/// The names of the scopes around a node, outermost first. They point into the graph.
using ScopePath = std::vector<std::string_view>;

struct ScopedNode {
    NodeId id;
    ScopePath scope;
};

/// A node's name, less those of the operators that the TensorFlow Lite converter fused with it.
std::string_view ownName(const Node& node);

std::size_t sharedDepth(const ScopePath& a, const ScopePath& b);

/// The nodes that are not `hidden`, in a topological order that keeps each scope together unless the data leaves it
/// and comes back. A loop made of nodes begins at its Merge.
std::vector<ScopedNode> orderByScope(const Graph& graph, const Topology& topology, const std::vector<bool>& hidden);

}  // namespace graphstep::canvas
