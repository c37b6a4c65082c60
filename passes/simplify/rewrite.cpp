#include "passes/simplify/rewrite.h"

#include "core/ir/dialect.h"

#include <fmt/format.h>

namespace graphstep {
namespace {

std::vector<NodeId> nodesOnlyIn(const Revision& with, const Revision& without, const Step& step) {
    std::vector<NodeId> nodes = step.touchedNodes;
    std::ranges::sort(nodes);
    nodes.erase(std::ranges::unique(nodes).begin(), nodes.end());
    std::erase_if(nodes,
                  [&](NodeId id) { return !with.has(id) || without.has(id) || constantOf(with.node(id).meaning); });
    return nodes;
}

/// A pointer that does not own, since the revisions do not outlive the call.
Revision borrowed(const History& history, StepId step) {
    return {HistoryPtr(HistoryPtr(), &history), step};
}

/// A few nodes by name, and many by operator.
void listNodes(Sentence& text, std::string_view heading, const Revision& graph, const std::vector<NodeId>& nodes) {
    constexpr std::size_t maxNamed = 6;
    if (nodes.empty()) return;
    text << "\n" << heading;
    if (nodes.size() <= maxNamed) {
        for (const NodeId id : nodes)
            text << (id == nodes.front() ? " " : ", ") << graph.link(id) << " (" << graph.node(id).source->type << ")";
        text << ".";
        return;
    }
    std::map<std::string, int> counts;
    for (const NodeId id : nodes) ++counts[graph.node(id).source->type];
    std::vector<std::pair<std::string, int>> sorted(counts.begin(), counts.end());
    std::ranges::stable_sort(sorted, std::greater(), &std::pair<std::string, int>::second);
    Strings parts;
    for (const auto& [type, count] : sorted) parts.push_back(fmt::format("{} {}", count, type));
    text << fmt::format(" {} nodes: {}.", nodes.size(), fmt::join(parts, ", "));
}

void countOperators(const Graph& main, std::size_t SimplifyCounts::Change::* side, SimplifyCounts& counts) {
    const auto count = [&](const Graph& graph, const SubgraphPath& /*path*/, const std::string& /*prefix*/) {
        for (const NodeId id : graph.nodes()) {
            if (constantOf(graph.node(id).meaning)) continue;
            ++(counts.nodes.*side);
            ++(counts.operators[graph.node(id).source->qualifiedType()].*side);
        }
    };
    count(main, {}, {});
    forEachSubgraph(main, count);
}

}  // namespace

std::string Rewrite::key() const {
    return fmt::format("{}:{}", rule, tensor);
}

StepText Rewrite::describe(const Revision& after) const {
    StepText text{title, reason};
    listNodes(text.detail, "Removed", after, nodesRemovedBy(after.history(), after.step()));
    listNodes(text.detail, "Added", after, nodesAddedBy(after.history(), after.step()));
    return text;
}

const Rewrite* rewriteOf(const Step& step) {
    return dynamic_cast<const Rewrite*>(step.explanation.get());
}

std::vector<LocatedRewrite> rewritesOf(const Revision& end) {
    std::vector<LocatedRewrite> found;
    forEachGraph(end, [&](const Revision& graph, const SubgraphPath& path, const std::string& /*prefix*/) {
        for (std::size_t index = 1; index <= graph.step().index(); ++index)
            if (const Rewrite* rewrite = rewriteOf(graph.history().step(StepId(index))))
                found.push_back({path, StepId(index), rewrite});
    });
    std::ranges::sort(found, {}, [](const LocatedRewrite& each) { return each.rewrite->number; });
    return found;
}

std::vector<NodeId> nodesRemovedBy(const History& history, StepId step) {
    return nodesOnlyIn(borrowed(history, StepId(step.index() - 1)), borrowed(history, step), history.step(step));
}

std::vector<NodeId> nodesAddedBy(const History& history, StepId step) {
    return nodesOnlyIn(borrowed(history, step), borrowed(history, StepId(step.index() - 1)), history.step(step));
}

StepId stepThatRemoved(const History& history, NodeId node) {
    if (!node || node.index() >= history.nodeCount()) return {};
    const auto& versions = history.nodeEdits(node).versions();
    return !versions.empty() && versions.back().value.removed ? versions.back().since : StepId();
}

std::vector<StepId> stepsThatMade(const History& history, NodeId node) {
    std::vector<StepId> steps;
    if (node.index() >= history.nodeCount()) return steps;
    const Node* before = node.index() < history.base()->nodeCount() ? &history.base()->node(node) : nullptr;
    for (const auto& [since, version] : history.nodeEdits(node).versions()) {
        if (!before || before->outputs != version.outputs) steps.push_back(since);
        before = &version;
    }
    return steps;
}

SimplifyCounts::SimplifyCounts(const Revision& end) {
    countOperators(*end.history().base(), &Change::before, *this);
    countOperators(*end.graph(), &Change::after, *this);
    for (const LocatedRewrite& each : rewritesOf(end)) ++rewrites[each.rewrite->rule];
}

}  // namespace graphstep
