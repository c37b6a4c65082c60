#include "views/compare/comparison.h"

#include "core/ir/topology.h"
#include "core/ops/layers.h"
#include "views/common/format.h"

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
            run.record.values[id.index()] && std::ranges::count(run.inputs.seeded, name) == 0)
            inputs.push_back({name, inputAsWritten(run, id, progress)});
    return inputs;
}

}  // namespace

ShownComparison compareWithFile(const Analysis& analysis, const RunResult* run, const ComparisonSettings& settings,
                                const Progress& progress) {
    CompareRequest request{.tolerance = settings.tolerance, .samples = samplesOf(settings.samples)};
    if (run) request.inputs = inputsGivenTo(*run, *analysis.model->graph, progress);
    const auto target = std::make_shared<const DiffTarget>(settings.other, settings.load, progress);
    ShownComparison shown{compareModel(analysis, *target, request, progress)};
    shown.acrossFormats = shown.second && shown.second->dialect != shown.graph->dialect;
    if (shown.acrossFormats || shown.leadsWithAccuracy) shown.changes.clear();
    if (shown.second) shown.places = placesOfChanges(*shown.graph, *shown.second, shown.changes);
    if (shown.accuracy) shown.ranking = shown.accuracy->ranked();
    shown.counterparts = Counterparts(shown);
    shown.tensors = std::make_shared<ComparedTensors>(shown.graph, shown.inputs.tensors, target);
    shown.target = target;
    shown.request = std::move(request);
    return shown;
}

QString writtenFilesText(const ExportReport& written) {
    QStringList names;
    for (const auto& file : written.files) names << pathText(file.filename());
    return QObject::tr("Wrote %1.").arg(names.join(", "));
}

double errorOf(const TensorDifference& tensor) {
    if (tensor.comparison.difference) return tensor.comparison.difference->largest;
    return tensor.comparison.agrees() ? 0 : HUGE_VAL;
}

}  // namespace graphstep
