#include "passes/compare/side.h"

#include "core/ops/math/cast.h"
#include "core/ops/shape/identity.h"
#include "core/runtime/quantization.h"

#include "core/ops/quantization/quantize_linear.h"
#include <ranges>

namespace graphstep {

bool isSaturated(const kernels::Statistics& numbers) {
    constexpr double nearlyAll = 0.999;
    // A variance reaches this bound only if nothing lies between the extremes.
    const double largestVariance = (numbers.max - numbers.mean) * (numbers.mean - numbers.min);
    return numbers.count > 2 && numbers.deviation * numbers.deviation >= nearlyAll * largestVariance;
}

bool differsByRounding(const TensorComparison& comparison, const kernels::Statistics& numbers) {
    constexpr double roundingError = 1e-5;
    return comparison.agrees() && comparison.conclusive() && comparison.difference && numbers.deviation > 0 &&
           comparison.difference->largest <= roundingError * std::max(-numbers.min, numbers.max);
}

ComparedSide::ComparedSide(Executor& executor, const RunRecord& record, std::vector<Layout> layouts,
                           const Progress& progress)
    : m_executor(executor), m_progress(progress), m_record(record), m_topology(graph()), m_layouts(std::move(layouts)),
      m_isOutput(graph().valueCount()), m_holdsReals(graph().valueCount()), m_copiedFrom(graph().valueCount()) {
    const std::vector<bool> constant = constantValues(graph(), m_topology);
    const auto add = [&](ValueId id) {
        if (!computed(id) || constant[id.index()]) return false;
        m_tensors.push_back(id);
        m_holdsReals[id.index()] =
            !seen(id).isSequence && seen(id).statistics.count > 0 && (isFloat(seen(id).dtype) || quantization(id));
        return true;
    };
    for (const ValueId id : graph().inputs) add(id);
    for (const NodeId node : m_topology.order())
        for (const ValueId id : graph().node(node).outputs) {
            if (computed(id)) m_results.push_back(id);
            if (add(id)) m_copiedFrom[id.index()] = findCopied(graph().node(node), id);
        }
    for (const ValueId id : graph().outputs) {
        if (!isOutput(id) && computed(id) && !graph().value(id).producer) m_results.push_back(id);
        m_isOutput[id.index()] = true;
    }
}

const std::optional<Quantization>& ComparedSide::quantization(ValueId id) const {
    const auto [entry, isNew] = m_quantizations.try_emplace(id);
    if (isNew) entry->second = quantizationOf(graph(), m_topology, id);
    return entry->second;
}

Tensor ComparedSide::realTensor(ValueId id) const {
    const Tensor stored = tensor(id);
    return !stored.isSequence() && quantization(id) ? dequantizedValues(stored, *quantization(id)) : stored;
}

double ComparedSide::quantizationStep(ValueId id) const {
    return quantization(id) ? observe(quantization(id)->scale).statistics.max : 0;
}

ValueId ComparedSide::findCopied(const Node& node, ValueId result) const {
    const Operator* op = node.meaning.op.get();
    if (!op || !(op->category() == Category::Shape || op->category() == Category::Quantization || op->as<Identity>() ||
                 op->as<Cast>()))
        return {};
    ValueId source;
    for (const ValueId id : node.inputs) {
        if (!id || !holdsReals(id)) continue;
        if (source) return {};
        source = id;
    }
    return source && seen(source).statistics.count == seen(result).statistics.count ? source : ValueId();
}

bool ComparedSide::leavesElementsOut(const Node& node, ValueId operand, ValueId result) const {
    return !holdsReals(result) || (node.meaning.op && node.meaning.op->category() == Category::Shape &&
                                   seen(result).statistics.count < seen(operand).statistics.count);
}

std::vector<bool> ComparedSide::suspects(const std::vector<bool>& agreeing, const std::vector<bool>& witnesses) const {
    std::vector<bool> settled = agreeing;
    for (const ValueId id : m_tensors)
        if (const ValueId source = copiedFrom(id); source && settled[source.index()]) settled[id.index()] = true;

    std::vector<bool> cleared = witnesses;
    std::vector<bool> open(graph().valueCount());
    for (const ValueId id : graph().outputs) open[id.index()] = !agreeing[id.index()];
    for (const ValueId id : m_tensors | std::views::reverse) {
        for (const Use& use : uses(id)) {
            const Node& reader = graph().node(use.node);
            for (const ValueId result : reader.outputs) {
                if (!result) continue;
                // Where the run stopped, nothing further on can tell.
                if (!computed(result) || (open[result.index()] && !settled[result.index()])) open[id.index()] = true;
                if (computed(result) && cleared[result.index()] && !leavesElementsOut(reader, id, result))
                    cleared[id.index()] = true;
            }
        }
    }
    for (std::size_t index = 0; index < open.size(); ++index)
        open[index] = open[index] && !settled[index] && !cleared[index];
    return open;
}

std::vector<NodeId> ComparedSide::nodesSince(const std::vector<bool>& agreeing, ValueId id) const {
    std::vector<bool> needed(graph().valueCount());
    needed[id.index()] = true;
    std::vector<NodeId> nodes;
    for (const NodeId node : m_topology.order() | std::views::reverse) {
        if (std::ranges::none_of(graph().node(node).outputs,
                                 [&](ValueId each) { return each && needed[each.index()]; }))
            continue;
        nodes.push_back(node);
        for (const ValueId input : graph().node(node).inputs)
            if (input && holdsReals(input) && !agreeing[input.index()]) needed[input.index()] = true;
    }
    std::ranges::reverse(nodes);
    return nodes;
}

std::vector<int> ComparedSide::layerDepths(std::vector<int> known) const {
    for (const ValueId id : m_tensors) {
        int& depth = known[id.index()];
        if (depth >= 0) continue;
        depth = 0;
        const NodeId producer = graph().value(id).producer;
        if (!producer) continue;
        const Node& node = graph().node(producer);
        for (const ValueId input : node.inputs)
            if (input) depth = std::max(depth, known[input.index()]);
        depth += node.meaning.op && node.meaning.op->category() == Category::Layer;
    }
    return known;
}

}  // namespace graphstep
