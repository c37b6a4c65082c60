#pragma once

#include "core/ir/graph.h"
#include "core/ops/operator.h"

#include <map>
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

/// The operators that new nodes may use.
struct OperatorSet {
    std::string dialect;
    int version = 0;  ///< 0 means the newest.
    /// The other domains that are allowed, with their versions. A standard operator is preferred.
    std::map<std::string, int> domains;
};

/// A new node with no outputs yet, or else the reason why there is none.
struct Spelled : std::optional<Respelled> {
    std::string failure;
};

/// Which form of an operator is tried first. Only a canonical one is the same whatever dialect it came from.
enum class PreferredForm { Canonical, AsGiven };

/// A node that has the canonical form of `op` and is valid in its format, for ports with these facts. `inputs` are in
/// the order of `ports`, and an Operand that has no known value is wired to the one that it points to.
Spelled spell(const OperatorSet& target, const OperatorPtr& op, const std::vector<ValueId>& inputs,
              const PortFacts& ports, PreferredForm preferred = PreferredForm::Canonical);
/// The same for one output, in a graph's dialect and version, when nothing is known of the data.
Spelled spell(const Graph& graph, const OperatorPtr& op, const std::vector<ValueId>& data);
Spelled spell(const OperatorSet& target, const OperatorPtr& op, const std::vector<ValueId>& data);
/// The record of a new node with subgraphs, whose ports the caller lays out. Nothing if the target lacks the family.
std::optional<Source> recordWithSubgraphs(const OperatorSet& target, const Operator& op);

}  // namespace graphstep
