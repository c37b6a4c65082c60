#include "views/canvas/scopes.h"

#include "views/placement/buckets.h"

#include <fmt/format.h>

#include "core/ir/dialect.h"
#include <algorithm>
#include <map>

namespace graphstep::canvas {
namespace {

constexpr std::size_t deepestScope = 16;

/// A TensorFlow 1 loop is a cycle, so it is sorted without the back edges that leave NextIteration. This goes by name,
/// so that it also works for nodes that could not be bound.
std::vector<NodeId> orderWithLoopsOpened(const Graph& graph, const Topology& topology) {
    if (!topology.cycle()) return topology.order();
    Graph opened = graph;
    for (const NodeId id : topology.order())
        for (ValueId& input : opened.node(id).inputs)
            if (const NodeId producer = input ? graph.value(input).producer : NodeId();
                producer && graph.node(producer).source->type.ends_with("NextIteration"))
                input = {};
    return Topology(opened).order();
}

bool usesUnderscores(const Node& node) {
    return traitsOf(node.source->dialect).scopes == DialectTraits::Scopes::Underscores && node.scope.empty() &&
           node.name.find('/') == std::string::npos;
}

ScopePath statedScope(const Node& node) {
    ScopePath path(node.scope.begin(), node.scope.end());
    if (!path.empty() && !hasRecordedScope(node)) return {};
    if (path.empty()) {
        const std::string_view name = node.name;
        const char separator = usesUnderscores(node) ? '_' : '/';
        for (std::size_t start = 0, end = 0;
             path.size() < deepestScope && (end = name.find(separator, start)) != std::string_view::npos;
             start = end + 1)
            if (end > start) path.push_back(separator == '_' ? name.substr(0, end) : name.substr(start, end - start));
    }
    if (path.size() > deepestScope) path.resize(deepestScope);
    return path;
}

/// MXNet's model builders may name a node max_pool_mixed_3_pool, when it belongs with the mixed_3_conv before it.
void followScopesNamedWithin(const Graph& graph, std::vector<ScopedNode>& nodes) {
    for (std::size_t i = 1; i < nodes.size(); ++i) {
        const Node& node = graph.node(nodes[i].id);
        if (!usesUnderscores(node) || sharedDepth(nodes[i - 1].scope, nodes[i].scope) > 0) continue;
        ScopePath scope = nodes[i - 1].scope;
        while (!scope.empty() && node.name.find(fmt::format("_{}_", scope.back())) == std::string::npos)
            scope.pop_back();
        if (!scope.empty()) nodes[i].scope = std::move(scope);
    }
}

/// How many scopes of a path one of a node's weights spells out, as "features.1.weight" does for features/1.
std::size_t depthInWeightNames(const Graph& graph, const Node& node, const ScopePath& path) {
    std::size_t deepest = 0;
    for (const ValueId input : node.inputs) {
        if (!input || graph.value(input).kind != Value::Kind::Weight) continue;
        std::string_view name = graph.value(input).name;
        std::size_t depth = 0;
        for (; depth < path.size() && name.starts_with(path[depth]) && name.substr(path[depth].size()).starts_with('.');
             ++depth)
            name.remove_prefix(path[depth].size() + 1);
        deepest = std::max(deepest, depth);
    }
    return deepest;
}

/// Exporters leave some nodes without a scope. Such a node gets the prefix of a neighbour's scope that its weights'
/// names match, or else the scope that the nodes on both sides share.
void fillInScopes(const Graph& graph, std::vector<ScopedNode>& nodes) {
    const ScopePath outermost;
    const ScopePath* before = &outermost;
    for (std::size_t i = 0, gap = 0; i <= nodes.size(); ++i) {
        if (i < nodes.size() && nodes[i].scope.empty()) {
            const Node& node = graph.node(nodes[i].id);
            // MXNet makes up a name such as _plus2 for the sum that ends a block.
            if (i > 0 && node.name.starts_with('_')) nodes[i].scope = nodes[i - 1].scope;
            const bool isOutermost = node.name.starts_with('/') ||
                                     traitsOf(node.source->dialect).scopes == DialectTraits::Scopes::FullPaths ||
                                     !graph.blocks.empty();
            if (nodes[i].scope.empty() && !isOutermost) continue;
        }
        const ScopePath* after = i < nodes.size() ? &nodes[i].scope : &outermost;
        for (; gap < i; ++gap) {
            ScopePath& scope = nodes[gap].scope;
            for (const ScopePath* side : {before, after})
                if (const std::size_t depth = depthInWeightNames(graph, graph.node(nodes[gap].id), *side);
                    depth > scope.size())
                    scope.assign(side->begin(), side->begin() + std::ptrdiff_t(depth));
            if (scope.empty())
                scope.assign(before->begin(), before->begin() + std::ptrdiff_t(sharedDepth(*before, *after)));
        }
        before = after;
        gap = i + 1;
    }
}

/// The vertex `by` must come after the vertex `of`.
struct Need {
    int by = 0;
    int of = 0;
};

/// Tarjan's algorithm. Ranks the vertices after what they need and otherwise in order; those on a cycle share a rank.
std::vector<int> rankAfterNeeds(int count, std::vector<Need> needs) {
    std::ranges::sort(needs, {}, &Need::of);
    const auto needsOf = placement::Buckets::by(count, needs, &Need::by);
    std::vector<int> rank(count, -1);
    std::vector<int> number(count, -1);
    std::vector<int> lowest(count);
    std::vector<int> unranked;
    std::vector<std::pair<int, std::size_t>> path;
    int visited = 0;
    int ranks = 0;
    const auto enter = [&](int vertex) {
        number[vertex] = lowest[vertex] = visited++;
        unranked.push_back(vertex);
        path.emplace_back(vertex, 0);
    };
    for (int root = 0; root < count; ++root) {
        if (number[root] < 0) enter(root);
        while (!path.empty()) {
            const auto [vertex, next] = path.back();
            if (next == needsOf[vertex].size()) {
                path.pop_back();
                if (lowest[vertex] != number[vertex]) continue;
                for (; rank[vertex] < 0; unranked.pop_back()) rank[unranked.back()] = ranks;
                ++ranks;
            } else if (const int needed = needs[needsOf[vertex][next]].of; number[needed] < 0) {
                enter(needed);
            } else {
                if (rank[needed] < 0) lowest[vertex] = std::min(lowest[vertex], lowest[needed]);
                ++path.back().second;
            }
        }
    }
    return rank;
}

/// Sorts the nodes as if each cluster were one node. `clusters` is by node index.
void sortByCluster(const Graph& graph, std::vector<ScopedNode>& nodes, const std::vector<int>& clusters, int count) {
    std::vector<Need> needs;
    std::vector<bool> isPassed(graph.nodeCount());
    for (const ScopedNode& node : nodes) {
        const int cluster = clusters[node.id.index()];
        const auto need = [&](NodeId other) {
            if (other && isPassed[other.index()] && clusters[other.index()] != cluster)
                needs.push_back({cluster, clusters[other.index()]});
        };
        for (const ValueId input : graph.node(node.id).inputs)
            if (input) need(graph.value(input).producer);
        for (const NodeId before : graph.node(node.id).controlInputs) need(before);
        isPassed[node.id.index()] = true;
    }
    const std::vector<int> rank = rankAfterNeeds(count, std::move(needs));
    std::ranges::stable_sort(nodes, {}, [&](const ScopedNode& node) { return rank[clusters[node.id.index()]]; });
}

/// Within each run of nodes that share `depth` scopes, brings together those that share one more.
void gatherScopes(const Graph& graph, std::vector<ScopedNode>& nodes, std::size_t depth) {
    std::vector<int> clusters(graph.nodeCount());
    std::map<std::string_view, int> inThisRun;
    int count = 0;
    bool isInPieces = false;
    for (std::size_t i = 0; i < nodes.size(); ++i) {
        const ScopePath& scope = nodes[i].scope;
        if (i > 0 && sharedDepth(nodes[i - 1].scope, scope) < depth) inThisRun.clear();
        const int cluster = scope.size() > depth ? inThisRun.try_emplace(scope[depth], count).first->second : count;
        clusters[nodes[i].id.index()] = cluster;
        if (cluster == count)
            ++count;
        else if (cluster != clusters[nodes[i - 1].id.index()])
            isInPieces = true;
    }
    if (isInPieces) sortByCluster(graph, nodes, clusters, count);
}

}  // namespace

bool hasRecordedScope(const Node& node) {
    // PyTorch marks a node that belongs to no module this way.
    return !node.scope.empty() && !node.scope.front().starts_with("_empty_nn_module_stack");
}

std::size_t sharedDepth(const ScopePath& a, const ScopePath& b) {
    return std::ranges::mismatch(a, b).in1 - a.begin();
}

std::vector<ScopedNode> orderByScope(const Graph& graph, const Topology& topology, const std::vector<bool>& hidden) {
    std::vector<ScopedNode> nodes;
    std::size_t deepest = 0;
    for (const NodeId id : orderWithLoopsOpened(graph, topology)) {
        if (hidden[id.index()]) continue;
        nodes.push_back({id, statedScope(graph.node(id))});
        deepest = std::max(deepest, nodes.back().scope.size());
    }
    followScopesNamedWithin(graph, nodes);
    fillInScopes(graph, nodes);
    for (std::size_t depth = 0; depth < deepest; ++depth) gatherScopes(graph, nodes, depth);
    return nodes;
}

}  // namespace graphstep::canvas
