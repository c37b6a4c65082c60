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

/// Whether the file gives the node a scope by other means than its name.
bool hasRecordedScope(const Node& node);

std::size_t sharedDepth(const ScopePath& a, const ScopePath& b);

/// The nodes that are not `hidden`, in a topological order that keeps each scope together unless the data leaves it
/// and comes back. A loop made of nodes begins at its Merge.
std::vector<ScopedNode> orderByScope(const Graph& graph, const Topology& topology, const std::vector<bool>& hidden);

}  // namespace graphstep::canvas
