#pragma once

#include "core/ir/graph.h"

#include <string_view>
#include <vector>

namespace graphstep {

class Binding;
class Dialect;

/// Null for an unknown name. A dialect's table is built when first asked for.
const Dialect* dialectNamed(std::string_view name);
std::vector<std::string_view> dialectNames();

/// What a node's source record means. `rules` are the user's own, tried where no built-in row knows the operator. Never
/// throws on a bad record.
Meaning meaningOf(const Graph& graph, const Node& node, const Dialect* rules = nullptr);
/// The same for a node that is in no graph. `constants` has the weight of each input that is a constant, and null for
/// the others.
Meaning meaningOf(const Node& node, std::vector<WeightPtr> constants, PortValues values,
                  const Dialect* rules = nullptr);
/// The row that covers a node, or null.
const Binding* bindingOf(const Node& node, const std::vector<WeightPtr>& constants, const Dialect* rules = nullptr);
std::vector<WeightPtr> constantInputs(const Graph& graph, const Node& node);

/// Sets the meaning of every node, and the weight of every constant node's output. Call it once a graph is built or
/// edited; regions are graphs of their own, so whoever builds one binds it.
void bindGraph(Graph& graph, const Dialect* rules = nullptr);

}  // namespace graphstep
