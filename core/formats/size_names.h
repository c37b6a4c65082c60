#pragma once

#include "core/ir/graph.h"

namespace graphstep {

/// The symbol for a size that the graph's file calls `spelling`, such as `batch_size` for "batch size". The spelling
/// itself if no input has a size of that name.
std::string symbolSpelled(const Graph& graph, const std::string& spelling);

}  // namespace graphstep
