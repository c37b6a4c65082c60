#include "views/canvas/look.h"

#include "core/runtime/executor.h"

namespace graphstep::canvas {

void Look::addProblems(const Structure& structure, const Revision& found) {
    for (const Problem& problem : found.history().problems()) {
        const int item = problem.node ? structure.itemOf(problem.node) : structure.itemOf(problem.value, found);
        if (item >= 0 && problem.step <= found.step()) problems.push_back({item, problem.kind, problem.message});
    }
    const auto identity = [](const ItemProblem& problem) {
        return std::tie(problem.item, problem.kind, problem.message);
    };
    std::ranges::sort(problems, {}, identity);
    problems.erase(std::ranges::unique(problems, {}, identity).begin(), problems.end());
}

void Look::addFailures(const Structure& structure, const RunRecord& run) {
    for (std::size_t node = 0; node < run.nodes.size(); ++node)
        if (const int item = structure.itemOf(NodeId(node));
            run.nodes[node].state == NodeRun::State::Failed && item >= 0)
            problems.push_back({item, Problem::Kind::Conflict, run.nodes[node].message});
    std::ranges::stable_sort(problems, {}, &ItemProblem::item);
}

const Layout& Look::layoutOf(ValueId value) const {
    const bool isTooEarly = layoutsAt && layoutsAt != at && !at.fact(value).shape;
    return (layoutsAt && !isTooEarly ? layoutsAt : at).layout(value);
}

std::span<const Look::ItemProblem> Look::problemsIn(int firstItem, int lastItem) const {
    return {std::ranges::lower_bound(problems, firstItem, {}, &ItemProblem::item),
            std::ranges::upper_bound(problems, lastItem, {}, &ItemProblem::item)};
}

StepId Look::removalOf(NodeId node) const {
    if (!node || node.index() >= at.history().nodeCount() || !at.node(node).removed) return {};
    const auto& versions = at.history().nodeEdits(node).versions();
    return versions.empty() ? StepId() : versions.back().since;
}

bool Look::isReached(const Scene& scene, int box) const {
    if (!fadesUnreached) return true;
    const Structure& structure = *scene.structure;
    const auto isItemReached = [&](int item) {
        const NodeId node = structure.items[item].node;
        return !node || !at.has(node) || (at.reached(node) && !(isPending && isPending(node)));
    };
    const int first = scene.boxes[box].item;
    if (structure.items[first].kind == Item::Kind::Sink) {
        const int producer = structure.itemOf(structure.valueAt(first, 0, at), at);
        return producer < 0 || isItemReached(producer);
    }
    return scene.boxOf(currentItem) == box || isItemReached(first) || isItemReached(scene.lastItem(box));
}

}  // namespace graphstep::canvas
