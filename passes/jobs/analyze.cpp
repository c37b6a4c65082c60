#include "passes/jobs/analyze.h"

#include "passes/analysis/model_notation.h"
#include "passes/compare/running.h"
#include "passes/rewritten_model.h"

namespace graphstep {

namespace {

bool tookSteps(const Analysis& analysis, PassId pass) {
    return analysis.histories.size() > pass.index() && analysis.after(pass).step() != StepId(0);
}

HistoryPtr passesAfterSimplify(const Analysis& analysis) {
    const std::size_t next = simplifyPass().index() + 1;
    const bool hasSimplified = analysis.histories.size() > next && tookSteps(analysis, simplifyPass());
    const std::span<const HistoryPtr> all(analysis.histories);
    if (tookSteps(analysis, convertPass()))
        return History::joined(all.first(convertPass().index()).subspan(hasSimplified ? next : 1));
    return hasSimplified ? History::joined(all.subspan(next)) : analysis.joined;
}

/// A conversion starts from the simplest graph, in the layout that its target takes.
void prepareConversion(PassOptions& options, const Graph& graph) {
    options.simplify.inlinesCalls = options.convert.enabled;
    if (!options.convert.enabled) return;
    options.convert = completed(options.convert, graph);
    options.simplify.enabled = true;
    options.layout.to = layoutOfTarget(options.convert);
}

}  // namespace

const HistoryPtr& Analysis::pictureOf(PassId pass) const {
    if (pass >= convertPass() && tookSteps(*this, convertPass())) return histories[convertPass().index()];
    const bool sharesPicture = afterSimplify == joined || !tookSteps(*this, simplifyPass());
    return pass > simplifyPass() || sharesPicture ? afterSimplify : histories[simplifyPass().index()];
}

Revision Analysis::around(const SubgraphPath& path) const {
    for (const HistoryPtr& history : histories)
        if (Revision(history).subgraph(path))
            return Revision(history).subgraph(SubgraphPath(path.begin(), path.end() - 1));
    return {};
}

std::string Analysis::prefixOf(const SubgraphPath& path) const {
    return subgraphPrefix(inferred().subgraph(path) ? inferred() : end(), path);
}

std::optional<Analysis> Analysis::inside(const SubgraphPath& path) const {
    Analysis inner{.options = options, .sizes = sizes, .notation = notation};
    for (const HistoryPtr& history : histories)
        inner.histories.push_back(Revision(history).subgraph(path).sharedHistory());
    if (std::ranges::none_of(inner.histories, [](const HistoryPtr& history) { return history != nullptr; }))
        return std::nullopt;
    // Simplify may have moved the subgraph's node here from a branch, or taken the node away.
    for (std::size_t index = 0; index < histories.size(); ++index) {
        if (inner.histories[index]) continue;
        const auto later =
            std::find_if(inner.histories.begin() + static_cast<std::ptrdiff_t>(index), inner.histories.end(),
                         [](const HistoryPtr& history) { return history != nullptr; });
        inner.histories[index] = std::make_shared<const History>(
            later != inner.histories.end() ? Revision(*later, StepId(0)) : Revision(inner.histories[index - 1]));
    }
    const Revision together = Revision(joined).subgraph(path);
    inner.joined = together ? together.sharedHistory() : inner.histories.back();
    inner.afterSimplify = passesAfterSimplify(inner);
    auto own = std::make_shared<Model>(*model);
    own->graph = inner.joined->original();
    inner.model = std::move(own);
    return inner;
}

GraphPtr Analysis::graphToRun() const {
    if (end().isEdited()) return rewrittenModel(*model, end()).graph;
    return choosesSizes(options.infer) ? graphTakingInferredInputs(inferred()) : model->graph;
}

Analysis analysisOf(std::shared_ptr<const Model> model, PassOptions options, std::vector<HistoryPtr> histories) {
    Analysis analysis{std::move(model), std::move(options), std::move(histories)};
    analysis.joined = History::joined(std::span(analysis.histories).subspan(analysis.histories.size() > 1 ? 1 : 0));
    analysis.afterSimplify = passesAfterSimplify(analysis);
    if (analysis.histories.size() < pipeline().size()) return analysis;
    analysis.sizes = ExampleSizes(analysis.inferred());
    analysis.notation = notationOf(analysis.inferred());
    return analysis;
}

Analysis analyze(std::shared_ptr<const Model> model, PassOptions options, PassId last, const Progress& progress,
                 const Analysis* earlier) {
    options.layout.rules = model->rules;
    prepareConversion(options, *model->graph);
    std::vector<HistoryPtr> histories;
    if (earlier && earlier->model == model && earlier->options.infer == options.infer)
        histories = {earlier->histories.front()};
    if (!histories.empty() && last >= simplifyPass() && simplifyPass() == PassId(1) && earlier->histories.size() > 1 &&
        earlier->options.simplify == options.simplify)
        histories.push_back(earlier->histories[1]);
    while (histories.size() <= last.index()) {
        const Revision start(histories.empty() ? std::make_shared<const History>(model->graph) : histories.back());
        histories.push_back(passAt(PassId(histories.size())).run(start, options, progress));
    }
    return analysisOf(std::move(model), std::move(options), std::move(histories));
}

}  // namespace graphstep
