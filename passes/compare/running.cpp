#include "passes/compare/running.h"

#include "passes/analysis/lookup.h"
#include "passes/infer_shape.h"
#include "passes/layout/written_layouts.h"

namespace graphstep {

GraphPtr graphTakingInferredInputs(const Revision& revision) {
    auto graph = std::make_shared<Graph>(*revision.graph());
    for (const ValueId id : graph->inputs) graph->value(id).stored = revision.fact(id);
    return graph;
}

std::vector<Layout> layoutsAsWritten(const GraphPtr& graph, const Progress& progress) {
    std::vector<Layout> layouts =
        writtenLayouts(Revision(inferShape(graph, {}, progress)), *graph, Topology(*graph)).values;
    for (const ValueId id : graph->values())
        if (graph->value(id).storedLayout.defined()) layouts[id.index()] = graph->value(id).storedLayout;
    return layouts;
}

std::string_view bareName(std::string_view name) {
    constexpr std::string_view signature = "serving_default_";
    if (name.starts_with(signature)) name.remove_prefix(signature.size());
    if (name.ends_with(":0")) name.remove_suffix(2);
    return name;
}

RunRecord runForComparison(Executor& executor, const Progress& progress) {
    RunRecord record = executor.run({}, progress);
    const Graph& graph = *executor.graph();
    for (const ValueId id : graph.outputs)
        if (const WeightPtr& weight = graph.value(id).weight;
            weight && weight->available() && !record.values[id.index()])
            record.values[id.index()] = observe(executor.tensor(id, progress));
    return record;
}

std::optional<std::string> firstFailure(const Graph& graph, const RunRecord& record) {
    for (const NodeId id : graph.nodes())
        if (const NodeRun& outcome = record.nodes[id.index()]; outcome.state == NodeRun::State::Failed)
            return nodeTitle(graph, id) + ": " + outcome.message;
    return std::nullopt;
}

}  // namespace graphstep
