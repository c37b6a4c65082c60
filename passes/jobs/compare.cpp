#include "passes/jobs/compare.h"

#include "core/ir/error.h"
#include "passes/compare/diff_text.h"
#include "passes/compare/running.h"

namespace graphstep {
namespace {

void addReproducer(ModelComparison& comparison, const Analysis& analysis, Executor& run,
                   const std::vector<NodeId>& nodes) {
    try {
        if (nodes.empty()) throw Error("no node computes that tensor");
        comparison.reproducer = reproducerFor(*analysis.model, analysis.inferred(), run, nodes);
    } catch (const Error& error) {
        comparison.noReproducer = error.what();
    }
}

}  // namespace

ModelComparison compareModel(const Analysis& analysis, const DiffTarget& target, CompareRequest request,
                             const Progress& progress) {
    const GraphPtr& written = analysis.model->graph;
    ModelComparison comparison{
        choosesSizes(analysis.options.infer) ? graphTakingInferredInputs(analysis.inferred()) : written, target.graph};
    if (target.graph) {
        comparison.changes = diffGraphs(*written, *target.graph, progress);
        if (comparison.changes.empty()) comparison.unchangedText = unchangedGraphsText(*written, *target.graph);
    }
    if (!request.inputs) return comparison;
    try {
        comparison.inputs = target.inputsFor(comparison.graph, std::move(*request.inputs));
        Executor first(comparison.graph, comparison.inputs.tensors);
        const NumericDiff& numbers =
            comparison.numbers.emplace(target.compare(first, request.tolerance, progress, request.matching));
        if (request.wantsReproducer && numbers.firstDivergence())
            addReproducer(comparison, analysis, first, numbers.divergence.first);
    } catch (const Error& error) {
        comparison.numbers = NumericDiff{.obstacle = error.what()};
    }
    return comparison;
}

}  // namespace graphstep
