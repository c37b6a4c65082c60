#pragma once

#include "core/ir/graph.h"
#include "core/ops/operator.h"

#include <optional>
#include <vector>

namespace graphstep {

class Dialect;

/// A node with a record that means a new operator.
struct Respelled {
    /// Its inputs are still the old ones; those in `constants` are yet to be replaced.
    Node node;
    /// New constants by input position. A shared constant is never changed in place.
    std::vector<std::pair<int, Tensor>> constants;
};

/// Writes `op` over the node's record with the row that read it. Nothing if the result would not read back as `op`.
std::optional<Respelled> respell(const Graph& graph, const Node& node, const OperatorPtr& op,
                                 const Dialect* rules = nullptr);

/// A new node for `op` in a graph's dialect and version, reading `data`, with no outputs yet. Nothing if no row can
/// spell it.
std::optional<Respelled> spell(const Graph& graph, const OperatorPtr& op, const std::vector<ValueId>& data);

}  // namespace graphstep
