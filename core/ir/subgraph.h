#pragma once

#include "core/ir/graph.h"

#include <functional>

namespace graphstep {

/// One subgraph of a node: a branch, a loop body or a function.
struct SubgraphSite {
    NodeId owner;
    int index = 0;  ///< In Source::regions().

    auto operator<=>(const SubgraphSite&) const = default;
};

/// The way from the main graph to a subgraph. Empty for the main graph.
using SubgraphPath = std::vector<SubgraphSite>;

/// Each subgraph has ids of its own, so a node or value of the whole model is an id and a path.
template <class IdType>
struct Address {
    SubgraphPath path;
    IdType id;

    explicit operator bool() const { return bool(id); }
    auto operator<=>(const Address&) const = default;
};

using NodeAddress = Address<NodeId>;
using ValueAddress = Address<ValueId>;

SubgraphPath extended(SubgraphPath path, SubgraphSite site);
/// In the order of the nodes.
std::vector<SubgraphSite> subgraphSites(const Graph& graph);
/// Such as "then_branch".
std::string subgraphName(const Node& owner, int index);
Region regionOf(const Node& owner, int index);
/// What comes before the names in a subgraph: "If_0/then_branch/".
std::string subgraphPrefix(const Graph& outer, SubgraphSite site);
std::string subgraphPrefix(const Graph& main, const SubgraphPath& path);
/// Visits the subgraphs at any depth, each before those inside it.
void forEachSubgraph(const Graph& main,
                     const std::function<void(const Graph&, const SubgraphPath&, const std::string& prefix)>& visit);

/// A graph's values, less those that it captures.
std::vector<ValueId> ownValues(const Graph& graph);
/// The value of the outer graph that a subgraph's value captures, or that it gets as a function's argument. Otherwise
/// none.
ValueId outerValueOf(const Node& owner, int index, ValueId inner);

/// A subgraph as a graph that stands alone, under the same ids, so that any pass or run can take it. A captured
/// constant is a weight there, and any other capture an input. `captures` still lists both.
GraphPtr detachedSubgraph(const Graph& outer, SubgraphSite site);
/// The reverse, for edited copies of some of a node's subgraphs, by index. A captured weight that the edits left
/// without a reader is no longer captured. The result is yet to be bound.
Node withSubgraphs(Node owner, const std::vector<std::pair<int, Graph>>& detached);

}  // namespace graphstep
