#include "core/ir/error.h"
#include "core/runtime/quantisation.h"
#include "passes/compare/arrangements.h"
#include "passes/compare/match_by_value.h"
#include "passes/compare/running.h"
#include "passes/compare/same_inputs.h"
#include "passes/diff.h"
#include "passes/lookup.h"

#include <unordered_map>

namespace graphstep {
namespace {

/// The other side's tensor for one of ours. No tensor if there is none.
struct Counterpart {
    Tensor tensor;
    Layout layout;
    std::string name;
    std::optional<Quantisation> quantisation;
};

/// Levels on one scale are compared as they are. So are saved integers, whose scale is taken to be ours.
void bringToOneScale(Tensor& own, const std::optional<Quantisation>& ownScale, Counterpart& other,
                     Tolerance& tolerance) {
    const std::optional<Quantisation>& otherScale = other.quantisation;
    const bool rescaled = ownScale && otherScale &&
                          (ownScale->scale != otherScale->scale || ownScale->zeroPoint != otherScale->zeroPoint);
    if (!rescaled && isFloat(own.dtype()) == isFloat(other.tensor.dtype())) return;
    for (const auto& [tensor, scale] : {std::pair(&own, &ownScale), std::pair(&other.tensor, &otherScale)}) {
        if (!*scale) continue;
        *tensor = (*scale)->realValues(*tensor);
        tolerance.absolute += observe((*scale)->scale).statistics.max;
    }
}

/// Under the first layout in which the two agree; failing that, the first in which their shapes do.
TensorDifference compareInAnyLayout(const Value& own, const Tensor& expected, const Counterpart& other,
                                    const Tolerance& tolerance) {
    const auto shapeOf = [](const Tensor& tensor) { return Shape(tensor.extents().begin(), tensor.extents().end()); };
    std::optional<TensorDifference> closest;
    for (const LayoutChange& change : usualChanges(expected.rank(), own.storedLayout, other.layout)) {
        if (!changesInto(shapeOf(expected), change, shapeOf(other.tensor))) continue;
        TensorDifference tried{{}, compareTensors(other.tensor, expected, tolerance, change), change};
        if (tried.comparison.agrees()) return tried;
        if (!closest) closest = std::move(tried);
    }
    return closest ? *closest : TensorDifference{{}, compareTensors(other.tensor, expected, tolerance)};
}

NumericDiff compareAlong(Executor& first, const RunRecord& record,
                         const std::function<Counterpart(ValueId)>& counterpart, const Tolerance& tolerance,
                         const Progress& progress) {
    const Graph& graph = *first.graph();
    NumericDiff diff;
    const Topology topology(graph);
    for (const NodeId node : topology.order()) {
        for (const ValueId id : graph.node(node).outputs) {
            progress.checkpoint();
            if (!id || !record.values[id.index()]) continue;
            Counterpart other = counterpart(id);
            if (!other.tensor) continue;
            Tensor own = first.tensor(id, progress);
            Tolerance allowed = tolerance;
            bringToOneScale(own, quantisationOf(graph, topology, id), other, allowed);
            TensorDifference& difference =
                diff.tensors.emplace_back(compareInAnyLayout(graph.value(id), own, other, allowed));
            difference.value = id;
            difference.counterpart = other.name;
            if (other.name != graph.value(id).name) difference.match = TensorDifference::Match::Position;
        }
    }
    if (const TensorDifference* divergence = diff.firstDivergence())
        diff.parting.first = {graph.value(divergence->value).producer};
    return diff;
}

std::unordered_map<ValueId, ValueId> namesakes(const Graph& first, const Graph& second) {
    std::unordered_map<std::string_view, ValueId> byName;
    for (const ValueId id : second.values()) byName.emplace(second.value(id).name, id);
    std::unordered_map<ValueId, ValueId> partners;
    for (const ValueId id : first.values())
        if (const auto found = byName.find(first.value(id).name); found != byName.end()) partners[id] = found->second;
    return partners;
}

/// Across formats even a shared name may stand before a fused activation on one side and after it on the other.
bool namesCorrespond(const Graph& first, const Graph& second) {
    if (first.dialect != second.dialect) return false;
    const auto computedIn = [](const Graph& graph) {
        return std::ranges::count_if(graph.values(), [&](ValueId id) { return bool(graph.value(id).producer); });
    };
    const auto shared = std::ranges::count_if(namesakes(first, second), [&](const auto& pair) {
        const Value& own = first.value(pair.first);
        const Value& other = second.value(pair.second);
        // Quantising is a conversion too, after which numbered names have shifted.
        const bool requantised = recordedQuantisation(own).has_value() != recordedQuantisation(other).has_value();
        return own.producer && other.producer && !requantised;
    });
    return 2 * shared >= std::min(computedIn(first), computedIn(second));
}

NumericDiff matchByName(Executor& first, const RunRecord& ownRecord, Executor& second, const RunRecord& otherRecord,
                        const Tolerance& tolerance, const Progress& progress) {
    const Graph& own = *first.graph();
    const Graph& other = *second.graph();
    const Topology topology(other);
    auto partners = namesakes(own, other);
    const auto ownNamesakes = namesakes(other, own);
    for (std::size_t index = 0; own.outputs.size() == other.outputs.size() && index < own.outputs.size(); ++index)
        if (!ownNamesakes.contains(other.outputs[index])) partners.emplace(own.outputs[index], other.outputs[index]);
    const auto counterpart = [&](ValueId id) -> Counterpart {
        const auto partner = partners.find(id);
        if (partner == partners.end() || !otherRecord.values[partner->second.index()]) return {};
        const Value& value = other.value(partner->second);
        return {second.tensor(partner->second, progress), value.storedLayout, value.name,
                quantisationOf(other, topology, partner->second)};
    };
    return compareAlong(first, ownRecord, counterpart, tolerance, progress);
}

std::string abridgedList(Strings titles) {
    constexpr std::size_t most = 6;
    if (titles.size() > most) {
        titles[most - 2] = fmt::format("{} more", titles.size() - (most - 1));
        titles.erase(titles.begin() + most - 1, titles.end() - 1);
    }
    return fmt::format("{}", fmt::join(titles, ", "));
}

}  // namespace

std::string partingText(const Graph& first, const NumericDiff& diff) {
    const TensorDifference* divergence = diff.firstDivergence();
    if (!divergence || !diff.matchedByValue) return {};
    Strings own;
    for (const NodeId node : diff.parting.first) own.push_back(nodeTitle(first, node));
    return fmt::format(
        "It was compared with '{}', which {}. Since they last agreed, this model runs {}, and the other {}.",
        divergence->counterpart,
        divergence->match == TensorDifference::Match::Value ? "resembles it" : "lies at the same place",
        abridgedList(own), diff.parting.second.empty() ? "nothing" : abridgedList(diff.parting.second));
}

const TensorDifference* NumericDiff::firstDivergence() const {
    const auto found =
        std::ranges::find_if(tensors, [](const TensorDifference& each) { return !each.comparison.agrees(); });
    return found == tensors.end() ? nullptr : &*found;
}

NumericDiff diffRuns(Executor& first, const GraphPtr& second, const Tolerance& tolerance, const Progress& progress,
                     Matching matching) {
    SecondInputs inputs;
    std::optional<Executor> other;
    try {
        inputs = sameInputsFor(second, first, progress);
        other.emplace(second, std::move(inputs.tensors));
    } catch (const Error& error) {
        return {.obstacle = error.what()};
    }
    const RunRecord ownRecord = first.run({}, progress);
    const RunRecord otherRecord = other->run({}, progress);
    const bool byName =
        matching == Matching::Automatic ? namesCorrespond(*first.graph(), *second) : matching == Matching::Names;
    NumericDiff diff = byName ? matchByName(first, ownRecord, *other, otherRecord, tolerance, progress)
                              : matchByValue(ComparedSide(first, ownRecord, progress),
                                             ComparedSide(*other, otherRecord, progress), tolerance, progress);
    diff.notes.insert(diff.notes.begin(), inputs.notes.begin(), inputs.notes.end());
    if (const auto failure = firstFailure(*first.graph(), ownRecord))
        diff.obstacle = *failure;
    else if (const auto otherFailure = firstFailure(*second, otherRecord))
        diff.obstacle = "in the second model, " + *otherFailure;
    else if (diff.tensors.empty())
        diff.obstacle = byName ? "the models compute no tensor of the same name"
                               : "no tensor of one model resembles one of the other";
    return diff;
}

NumericDiff diffRuns(Executor& first, const std::vector<NamedTensor>& saved, const Tolerance& tolerance,
                     const Progress& progress) {
    std::unordered_map<std::string_view, Tensor> byName;
    for (const NamedTensor& each : saved) byName.emplace(each.name, each.tensor);
    const auto counterpart = [&](ValueId id) -> Counterpart {
        const std::string& name = first.graph()->value(id).name;
        const auto found = byName.find(name);
        return {found == byName.end() ? Tensor() : found->second, {}, name};
    };
    const RunRecord record = first.run({}, progress);
    NumericDiff diff = compareAlong(first, record, counterpart, tolerance, progress);
    diff.obstacle = firstFailure(*first.graph(), record).value_or("");
    if (diff.tensors.empty() && diff.obstacle.empty())
        diff.obstacle = "none of the saved tensors has the name of one that the model computes";
    return diff;
}

bool holdsSavedTensors(const std::filesystem::path& path) {
    return path.extension() == ".npz" || path.extension() == ".npy" || path.extension() == ".safetensors";
}

}  // namespace graphstep
