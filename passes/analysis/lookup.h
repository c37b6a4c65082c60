#pragma once

#include "core/ir/graph.h"

namespace graphstep {

/// The tensors of these names. A node's name stands for its first output. Throws Error that offers similar names.
std::vector<ValueId> tensorsNamed(const Graph& graph, const std::vector<std::string>& names);

/// For a message: "conv1 (Conv)". A node without a name goes by its first output's.
std::string nodeTitle(const Graph& graph, NodeId node);

}  // namespace graphstep
