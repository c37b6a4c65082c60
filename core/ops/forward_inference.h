#pragma once

#include "core/ir/graph.h"

namespace graphstep {

/// What one pass of the shape rules tells of a subgraph's outputs, for a kernel that needs their shapes and may not run
/// the subgraph. Conflicts are not reported: what rests on one stays unknown.
std::vector<Fact> inferForward(const Graph& graph, std::vector<Fact> inputs, std::vector<Fact> captures);

}  // namespace graphstep
