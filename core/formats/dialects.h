#pragma once

#include "core/ir/dialect.h"

#include <string_view>
#include <vector>

namespace graphstep {

class Binding;

/// Null for an unknown name. A dialect's table is built when first asked for.
const Dialect* dialectNamed(std::string_view name);
std::vector<std::string_view> dialectNames();

/// The row that covers a node, or null.
const Binding* bindingOf(const Node& node, const std::vector<WeightPtr>& constants, const Dialect* rules = nullptr);

/// Sets the meaning of every node, and the weight of every constant node's output. Call it once a graph is built or
/// edited; regions are graphs of their own, so whoever builds one binds it.
void bindGraph(Graph& graph, const Dialect* rules = nullptr);

}  // namespace graphstep
