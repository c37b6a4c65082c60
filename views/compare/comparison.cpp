#include "views/compare/comparison.h"

#include "core/ir/error.h"
#include "core/ir/topology.h"
#include "core/ops/layers.h"
#include "passes/compare/diff_text.h"
#include "passes/compare/running.h"

#include <cmath>
#include <unordered_map>

namespace graphstep {
namespace {

std::vector<Selection> placesOfChanges(const Graph& first, const Graph& second,
                                       const std::vector<GraphChange>& changes) {
    std::unordered_map<std::string_view, ValueId> byName;
    for (const ValueId id : first.values()) byName.emplace(first.value(id).name, id);
    const auto namesake = [&](std::string_view name) {
        const auto found = byName.find(name);
        return found == byName.end() ? ValueId() : found->second;
    };
    // For each node of the second graph, the nearest tensor above it that the first has too.
    std::vector<ValueId> branchPoints(second.nodeCount());
    const Topology topology(second);
    for (const NodeId id : topology.order()) {
        ValueId& point = branchPoints[id.index()];
        for (const ValueId input : second.node(id).inputs) {
            if (point || !input) continue;
            const Value& value = second.value(input);
            point = namesake(value.name);
            if (!point && value.producer) point = branchPoints[value.producer.index()];
        }
    }
    std::vector<Selection> places;
    places.reserve(changes.size());
    for (const GraphChange& change : changes)
        if (change.first)
            places.push_back({.node = change.first});
        else
            places.push_back({.value = change.second ? branchPoints[change.second.index()] : namesake(change.name)});
    return places;
}

/// The run is of the graph after CorrectLayout, whose inputs may be laid out anew.
Tensor inputAsWritten(const RunResult& run, ValueId id, const Progress& progress) {
    const Tensor tensor = run.executor->tensor(id, progress);
    const LayoutChange& change = run.executor->graph()->value(id).change;
    return change.changes() ? relaid(tensor, change.inverse()) : tensor;
}

std::vector<NamedTensor> inputsGivenTo(const RunResult& run, const Graph& graph, const Progress& progress) {
    std::vector<NamedTensor> inputs;
    for (const ValueId id : graph.inputs)
        if (const std::string& name = graph.value(id).name;
            run.record.values[id.index()] && std::ranges::count(run.seededInputs, name) == 0)
            inputs.push_back({name, inputAsWritten(run, id, progress)});
    return inputs;
}

void addReproducer(ModelComparison& comparison, const Analysis& analysis, Executor& run) {
    if (comparison.numbers->divergence.first.empty()) {
        comparison.noReproducer = "no node computes that tensor";
        return;
    }
    try {
        comparison.reproducer =
            reproducerFor(*analysis.model, Revision(analysis.shapes), run, comparison.numbers->divergence.first);
    } catch (const Error& error) {
        comparison.noReproducer = error.what();
    }
}

}  // namespace

ModelComparison compareWithFile(const Analysis& analysis, const RunResult* run, const std::filesystem::path& other,
                                const LoadOptions& load, const Progress& progress) {
    const DiffTarget target(other, load, progress);
    const GraphPtr& second = target.graph;
    ModelComparison comparison{.graph = graphTakingInferredInputs(Revision(analysis.shapes)),
                               .againstModel = second != nullptr};
    if (second && second->dialect != comparison.graph->dialect) {
        comparison.acrossFormats = true;
    } else if (second) {
        comparison.changes = diffGraphs(*analysis.model->graph, *second, progress);
        comparison.unchangedText = unchangedGraphsText(*analysis.model->graph, *second);
        comparison.places = placesOfChanges(*comparison.graph, *second, comparison.changes);
    }
    if (!run) return comparison;
    try {
        CompletedInputs inputs = target.inputsFor(comparison.graph, inputsGivenTo(*run, *comparison.graph, progress));
        comparison.drawnInputs = std::move(inputs.seeded);
        Executor first(comparison.graph, std::move(inputs.tensors));
        comparison.numbers = target.compare(first, {}, progress);
        if (comparison.numbers->firstDivergence()) addReproducer(comparison, analysis, first);
    } catch (const Error& error) {
        comparison.numbers = NumericDiff{.obstacle = error.what()};
    }
    return comparison;
}

double errorOf(const TensorDifference& tensor) {
    if (tensor.comparison.difference) return tensor.comparison.difference->largest;
    return tensor.comparison.agrees() ? 0 : HUGE_VAL;
}

}  // namespace graphstep
