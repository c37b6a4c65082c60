#include "passes/accuracy/accuracy.h"

#include "core/base/memory.h"
#include "core/ops/layers.h"
#include "core/runtime/inputs.h"
#include "core/runtime/open_sizes.h"
#include "passes/accuracy/layer_sweep.h"
#include "passes/analysis/lookup.h"
#include "passes/compare/diff_outputs.h"

#include <unordered_set>

namespace graphstep {
namespace {

using accuracy::LayerGraph;

LazyRun::Tensors inputsByValue(const LayerGraph& model, std::vector<NamedTensor> inputs) {
    inputs = checkInputs(model.graph(), std::move(inputs)).tensors;
    const std::vector<ValueId> ids = findInputs(model.graph(), inputs);
    LazyRun::Tensors tensors;
    for (std::size_t index = 0; index < ids.size(); ++index) tensors[ids[index]] = inputs[index].tensor;
    for (auto& [id, tensor] : settleOpenFills(model.graph(), model.topology(), {tensors.begin(), tensors.end()}))
        tensors.emplace(id, std::move(tensor));
    return tensors;
}

/// The length of the rows of a tensor that may hold scores for classes, or 0.
std::int64_t classCountOf(Extents extents) {
    while (!extents.empty() && extents.back() == 1) extents.pop_back();
    return extents.empty() || extents.size() > 3 ? 0 : extents.back();
}

void countChangedClasses(OutputAccuracy& output, const Tensor& actual, const Tensor& exact) {
    const std::int64_t classes = classCountOf(exact.extents());
    for (std::int64_t start = 0; classes > 0 && start < exact.count(); start += classes) {
        const auto got = actual.elements<float>().subspan(start, classes);
        const auto wanted = exact.elements<float>().subspan(start, classes);
        // Quantized scores often tie, and a runtime's caller then takes the first.
        const auto leader = std::ranges::max_element(got);
        const bool leadsBoth = !std::isnan(*leader) && wanted[leader - got.begin()] == std::ranges::max(wanted);
        output.changed += leadsBoth ? 0 : 1;
        ++output.compared;
    }
}

void addOutput(Accuracy& result, const LayerGraph& first, const LayerGraph& second, const TensorDifference& pair,
               LazyRun& firstRun, LazyRun& secondRun) {
    const auto isCounterpart = [&](ValueId id) { return second.graph().value(id).name == pair.counterpart; };
    const auto other = std::ranges::find_if(second.graph().outputs, isCounterpart);
    if (other == second.graph().outputs.end() || !pair.comparison.difference) {
        result.hasEveryOutput = result.hasEveryOutput && pair.comparison.agrees();
        return;
    }
    if (std::ranges::count(result.outputs, pair.value, &OutputAccuracy::value) == 0)
        result.outputs.push_back({pair.value});
    OutputAccuracy& output = *std::ranges::find(result.outputs, pair.value, &OutputAccuracy::value);
    const Tensor own = firstRun.tensor(pair.value);
    const Tensor others = secondRun.tensor(*other);
    const Precision precision = first.precision(pair.value, own);
    output.holdsReals = precision.holdsReals();
    if (!output.holdsReals) {
        output.changed += pair.comparison.difference->mismatches;
        output.compared += own.count();
        return;
    }
    const Tensor exact = precision.reals(own);
    Tensor actual = second.precision(*other, others).reals(others);
    if (pair.change.changes() && actual.rank() == pair.change.to.rank()) actual = relaid(actual, pair.change.inverse());
    output.noise = merged(output.noise, noiseBetween(actual, exact));
    countChangedClasses(output, actual, exact);
}

/// Puts the inner tensors among the outputs, in the first model's order.
void addInnerTensors(NumericDiff& diff, std::vector<TensorDifference> inner, const Accuracy& result,
                     const LayerGraph& first, const Graph& second) {
    // As between any two models, an inner difference counts only if it can have done harm.
    if (!diff.firstDivergence() && result.health() == Accuracy::Health::Healthy)
        std::erase_if(inner, [](const TensorDifference& tensor) { return !tensor.comparison.agrees(); });
    std::unordered_set<ValueId> listed(first.graph().outputs.begin(), first.graph().outputs.end());
    for (TensorDifference& tensor : inner)
        if (tensor.comparison.conclusive() && listed.insert(tensor.value).second)
            diff.tensors.push_back(std::move(tensor));
    std::ranges::stable_sort(diff.tensors, {},
                             [&](const TensorDifference& tensor) { return first.position(tensor.value); });
    diff.divergence = {};
    const TensorDifference* divergence = diff.firstDivergence();
    if (!divergence) return;
    const auto layer = std::ranges::find(result.layers, divergence->value, &PairedLayer::first);
    if (const NodeId producer = first.graph().value(divergence->value).producer) diff.divergence.first = {producer};
    if (layer == result.layers.end() || layer->firstNodes.empty()) return;
    diff.divergence.first = layer->firstNodes;
    for (const NodeId node : layer->secondNodes) diff.divergence.second.push_back(nodeTitle(second, node));
}

std::vector<NodeId> unmeasuredNodes(const Accuracy& result, const LayerGraph& first) {
    std::vector<bool> measured(first.graph().nodeCount());
    for (const PairedLayer& layer : result.layers)
        for (const NodeId node : layer.firstNodes) measured[node.index()] = true;
    std::vector<NodeId> nodes = first.topology().order();
    std::erase_if(nodes, [&](NodeId id) { return measured[id.index()] || !first.matters(id) || !first.isLayer(id); });
    return nodes;
}

}  // namespace

LayerId PairedLayer::amplifiedIn() const {
    constexpr double muchLarger = 6;  // In dB.
    const auto worst =
        std::ranges::min_element(effects, {}, [](const auto& effect) { return decibelsOf(effect.second); });
    return worst != effects.end() && decibelsOf(worst->second) < decibelsOf(own) - muchLarger ? worst->first
                                                                                              : LayerId();
}

double PairedLayer::ownDecibels() const {
    return decibelsOf(amplifiedIn() ? effects.at(amplifiedIn()) : own);
}

double PairedLayer::accumulatedDecibels() const {
    return accumulated.count + accumulated.broken > 0 ? decibelsOf(accumulated) : std::nan("");
}

double PairedLayer::weightDecibels() const {
    return weights ? decibelsOf(weights->noise) : std::nan("");
}

double PairedLayer::clippedShare() const {
    return static_cast<double>(own.clipped) / static_cast<double>(std::max<std::int64_t>(1, own.count + own.broken));
}

std::vector<LayerId> Accuracy::ranked() const {
    std::vector<LayerId> ids;
    for (std::size_t index = 0; index < layers.size(); ++index)
        if (!layers[index].computingNodes.empty() || layers[index].ownDecibels() < exactDecibels)
            ids.emplace_back(index);
    std::ranges::stable_sort(ids, {}, [&](LayerId id) { return (*this)[id].ownDecibels(); });
    return ids;
}

std::vector<LayerId> Accuracy::faulty() const {
    std::vector<LayerId> ids = ranked();
    std::erase_if(ids, [&](LayerId id) { return !(*this)[id].isFaulty(); });
    return ids;
}

bool Accuracy::isClose(const OutputAccuracy& output) const {
    if (!output.holdsReals) return output.changed * 20 <= output.compared;
    int bits = 32;
    for (const PairedLayer& layer : layers) bits = std::min(bits, layer.bits);
    return output.noise.count > 0 && decibelsOf(output.noise) >= (bits <= 8 ? 15 : 25);
}

Accuracy::Health Accuracy::health() const {
    if (std::ranges::any_of(layers, &PairedLayer::isFaulty)) return Health::FaultyLayer;
    const bool areClose =
        hasEveryOutput && std::ranges::all_of(outputs, [&](const OutputAccuracy& output) { return isClose(output); });
    return areClose ? Health::Healthy : Health::DamagedOutputs;
}

struct AccuracyMeter::State {
    LayerGraph first;
    LayerGraph second;
    std::int64_t cacheBytes;
    RunMemory memory;
    Accuracy result;
};

AccuracyMeter::AccuracyMeter(const GraphPtr& first, const GraphPtr& second, std::optional<std::int64_t> cacheBytes)
    : m_state(new State{LayerGraph(first), LayerGraph(second), cacheBytes.value_or(usableMemory() / 4)}) {}

AccuracyMeter::~AccuracyMeter() = default;

const Accuracy& AccuracyMeter::result() const {
    return m_state->result;
}

NumericDiff AccuracyMeter::add(const std::vector<NamedTensor>& inputs, const std::optional<Tolerance>& tolerance,
                               const Progress& progress) {
    auto& [first, second, cacheBytes, memory, result] = *m_state;
    Executor given(first.prepared().graph, inputs);
    SecondInputs same = sameInputsFor(second.prepared().graph, given, progress);
    if (same.startsInside) throw Error("the second model is only a part of the first");
    const LazyRun::Tensors secondInputs = inputsByValue(second, same.tensors);
    LazyRun exact(first.prepared(), memory, inputsByValue(first, inputs), {cacheBytes / 2, cacheBytes / 4}, progress);
    LazyRun accumulated(second.prepared(), memory, secondInputs, {0, cacheBytes / 4}, progress);
    LazyRun own(second.prepared(), memory, secondInputs, {}, progress, &accumulated);

    std::vector<TensorDifference> inner =
        accuracy::sweepLayers({first, second, exact, own, accumulated}, same.links, result, tolerance, progress);
    if (++result.samples == 1) result.unmeasured = unmeasuredNodes(result, first);

    const auto outputsOf = [](LayerGraph& model, LazyRun& run) {
        ModelOutputs outputs{model.prepared().graph};
        for (const ValueId id : model.graph().outputs) outputs.tensors.emplace_back(id, run.tensor(id));
        return outputs;
    };
    NumericDiff diff = diffOutputs(outputsOf(first, exact), outputsOf(second, accumulated), std::move(same),
                                   tolerance.value_or(Tolerance()), progress);
    result.hasEveryOutput = result.hasEveryOutput && diff.missingOutputs.empty() && diff.obstacle.empty();
    for (const TensorDifference& pair : diff.tensors) addOutput(result, first, second, pair, exact, accumulated);
    addInnerTensors(diff, std::move(inner), result, first, second.graph());
    return diff;
}

}  // namespace graphstep
