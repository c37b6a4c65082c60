#pragma once

#include "core/ir/subgraph.h"

namespace graphstep {

/// The tensors of these names in one graph. A node's name stands for its first output. Throws Error that offers similar
/// names.
std::vector<ValueId> tensorsNamed(const Graph& graph, const std::vector<std::string>& names);
/// The same at any depth: by the full name, as in "If_0/then_branch/conv_out", or by the plain one where that is
/// unique.
ValueAddress tensorNamed(const Graph& main, const std::string& name);
/// None if there is no such node. Throws Error if several subgraphs have one.
NodeAddress nodeNamed(const Graph& main, const std::string& name);

/// For a message: "conv1 (Conv)". A node without a name goes by its first output's.
std::string nodeTitle(const Graph& graph, NodeId node);

}  // namespace graphstep
