#include "passes/compare/side.h"

#include "core/ops/cast.h"
#include "core/ops/identity.h"
#include "core/runtime/quantisation.h"

#include <ranges>

namespace graphstep {

ComparedSide::ComparedSide(Executor& executor, const RunRecord& record, const Progress& progress)
    : m_executor(executor), m_progress(progress), m_record(record), m_topology(graph()),
      m_holdsReals(graph().valueCount()), m_copiedFrom(graph().valueCount()) {
    const std::vector<bool> constant = constantValues(graph(), m_topology);
    const auto add = [&](ValueId id) {
        if (!computed(id) || constant[id.index()]) return false;
        m_tensors.push_back(id);
        m_holdsReals[id.index()] = !seen(id).isSequence && seen(id).statistics.count > 0 &&
                                   (isFloat(seen(id).dtype) || quantisationOf(graph(), m_topology, id));
        return true;
    };
    for (const ValueId id : graph().inputs) add(id);
    for (const NodeId node : m_topology.order())
        for (const ValueId id : graph().node(node).outputs)
            if (add(id)) m_copiedFrom[id.index()] = findCopied(graph().node(node), id);
}

Tensor ComparedSide::realTensor(ValueId id) const {
    const Tensor tensor = m_executor.tensor(id, m_progress);
    const auto quantisation = tensor.isSequence() ? std::nullopt : quantisationOf(graph(), m_topology, id);
    return quantisation ? quantisation->realValues(tensor) : tensor;
}

double ComparedSide::levelStep(ValueId id) const {
    const auto quantisation = quantisationOf(graph(), m_topology, id);
    return quantisation ? observe(quantisation->scale).statistics.max : 0;
}

ValueId ComparedSide::findCopied(const Node& node, ValueId result) const {
    const Operator* op = node.meaning.op.get();
    if (!op || !(op->category() == Category::Shape || op->category() == Category::Quantisation || op->as<Identity>() ||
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
