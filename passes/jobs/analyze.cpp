#include "passes/jobs/analyze.h"

#include "passes/compare/running.h"
#include "passes/rewritten_model.h"

namespace graphstep {

std::optional<Analysis> Analysis::inside(const SubgraphPath& path) const {
    Analysis inner{.options = options, .sizes = sizes};
    for (const HistoryPtr& history : histories) {
        const Revision subgraph = Revision(history).subgraph(path);
        if (!subgraph) return std::nullopt;
        inner.histories.push_back(subgraph.sharedHistory());
    }
    inner.joined = Revision(joined).subgraph(path).sharedHistory();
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
    if (analysis.histories.size() == pipeline().size()) analysis.sizes = ExampleSizes(analysis.inferred());
    return analysis;
}

Analysis analyze(std::shared_ptr<const Model> model, PassOptions options, PassId last, const Progress& progress,
                 const Analysis* earlier) {
    options.layout.rules = model->rules;
    std::vector<HistoryPtr> histories;
    if (earlier && earlier->model == model && earlier->options.infer == options.infer)
        histories = {earlier->histories.front()};
    while (histories.size() <= last.index()) {
        const Revision start(histories.empty() ? std::make_shared<const History>(model->graph) : histories.back());
        histories.push_back(passAt(PassId(histories.size())).run(start, options, progress));
    }
    return analysisOf(std::move(model), std::move(options), std::move(histories));
}

}  // namespace graphstep
