#include "views/canvas/look.h"

#include "core/runtime/executor.h"
#include "passes/jobs/run.h"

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

void Look::addRun(const Structure& structure, std::shared_ptr<const RunResult> result) {
    run = std::move(result);
    const RunRecord& record = run->record;
    for (std::size_t index = 0; index < record.values.size(); ++index)
        if (const auto& seen = record.values[index]; seen && seen->statistics.nans + seen->statistics.infinities() > 0)
            nonFiniteValues.emplace_back(structure.itemOf(ValueId(index), at), ValueId(index));
    std::ranges::sort(nonFiniteValues);
    for (std::size_t node = 0; node < record.nodes.size(); ++node)
        if (const int item = structure.itemOf(NodeId(node));
            record.nodes[node].state == NodeRun::State::Failed && item >= 0)
            problems.push_back({item, Problem::Kind::Conflict, record.nodes[node].message});
    std::ranges::stable_sort(problems, {}, &ItemProblem::item);
}

const Observation* Look::observed(ValueId value) const {
    if (!run || !value || value.index() >= run->record.values.size() || !run->record.values[value.index()])
        return nullptr;
    const NodeId producer = at.has(value) ? at.value(value).producer : NodeId();
    return producer && isPending && isPending(producer) ? nullptr : &*run->record.values[value.index()];
}

Look::NonFinite Look::nonFiniteIn(ValueId value) const {
    const Observation* seen = observed(value);
    if (seen && seen->statistics.nans > 0) return NonFinite::Nan;
    return seen && seen->statistics.infinities() > 0 ? NonFinite::Infinity : NonFinite::None;
}

Look::NonFinite Look::nonFiniteIn(int firstItem, int lastItem) const {
    NonFinite worst = NonFinite::None;
    for (auto entry = std::ranges::lower_bound(nonFiniteValues, firstItem, {}, &std::pair<int, ValueId>::first);
         entry != nonFiniteValues.end() && entry->first <= lastItem && worst != NonFinite::Nan; ++entry)
        worst = std::max(worst, nonFiniteIn(entry->second));
    return worst;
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
