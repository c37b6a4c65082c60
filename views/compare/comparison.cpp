#include "views/compare/comparison.h"

#include "core/formats/tensors/tensor_files.h"
#include "core/ir/error.h"
#include "core/ir/topology.h"
#include "core/ops/layers.h"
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

std::vector<NamedTensor> inputsToCompareOn(ModelComparison& comparison, const RunResult& run,
                                           const std::vector<NamedTensor>& saved, const Progress& progress) {
    const Graph& graph = *comparison.graph;
    std::vector<NamedTensor> inputs;
    for (const ValueId id : graph.inputs) {
        const std::string& name = graph.value(id).name;
        const auto held = std::ranges::find(saved, name, &NamedTensor::name);
        comparison.usedSavedInputs |= held != saved.end();
        inputs.push_back(held != saved.end() ? *held : NamedTensor{name, inputAsWritten(run, id, progress)});
    }
    // Another runtime cannot have had our random inputs, so every tensor would differ.
    if (!comparison.againstModel && !comparison.usedSavedInputs && !inputs.empty() &&
        run.seededInputs.size() == inputs.size())
        throw Error("the file does not hold the input '{}', so load the inputs of that run", inputs.front().name);
    return inputs;
}

void addReproducer(ModelComparison& comparison, const Analysis& analysis, Executor& run) {
    try {
        comparison.reproducer =
            reproducerFor(*analysis.model, Revision(analysis.shapes), run, comparison.numbers->parting.first);
    } catch (const Error& error) {
        comparison.noReproducer = error.what();
    }
}

}  // namespace

ModelComparison compareWithFile(const Analysis& analysis, const RunResult* run, const std::filesystem::path& other,
                                const LoadOptions& load, const Progress& progress) {
    ModelComparison comparison{.graph = graphTakingInferredInputs(Revision(analysis.shapes)),
                               .againstModel = !holdsSavedTensors(other)};
    const GraphPtr second = comparison.againstModel ? loadModel(other, load, progress).graph : nullptr;
    const std::vector<NamedTensor> saved = second ? std::vector<NamedTensor>() : readTensors(other);
    if (second && second->dialect != comparison.graph->dialect) {
        comparison.acrossFormats = true;
    } else if (second) {
        comparison.changes = diffGraphs(*analysis.model->graph, *second, progress);
        comparison.places = placesOfChanges(*comparison.graph, *second, comparison.changes);
    }
    if (!run) return comparison;
    try {
        Executor first(comparison.graph, inputsToCompareOn(comparison, *run, saved, progress));
        comparison.numbers = second ? diffRuns(first, second, {}, progress) : diffRuns(first, saved, {}, progress);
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
