#include "passes/accuracy/layer_graph.h"

#include "core/ops/math/cast.h"
#include "core/ops/quantization/quantize_linear.h"
#include "core/ops/quantization/quantized_operator.h"
#include "core/ops/shape/identity.h"
#include "core/ops/shape/layout_transform.h"
#include "core/ops/shape/reshape.h"
#include "core/ops/shape/shape_of.h"
#include "core/ops/shape/squeeze.h"
#include "core/ops/shape/transpose.h"
#include "core/runtime/quantization.h"

#include <ranges>
#include <unordered_set>

namespace graphstep::accuracy {

LayerGraph::LayerGraph(const GraphPtr& graph)
    : m_prepared(graph), m_matters(graph->nodeCount()), m_isOutput(graph->valueCount()), m_depths(graph->valueCount()) {
    for (const ValueId id : graph->outputs) m_isOutput[id.index()] = true;
    std::vector<bool> needed = m_isOutput;
    for (const NodeId id : topology().order() | std::views::reverse) {
        const Node& node = graph->node(id);
        m_matters[id.index()] =
            std::ranges::any_of(node.outputs, [&](ValueId output) { return varies(output) && needed[output.index()]; });
        for (const ValueId input : inputsToRead(node))
            if (input && matters(id)) needed[input.index()] = true;
    }
    for (const NodeId id : topology().order()) {
        int deepest = 0;
        for (const ValueId input : graph->node(id).inputs)
            if (varies(input)) deepest = std::max(deepest, depth(input));
        for (const ValueId output : graph->node(id).outputs)
            if (output) m_depths[output.index()] = deepest + (isLayer(id) ? 1 : 0);
    }
}

std::int64_t LayerGraph::position(ValueId id) const {
    const NodeId producer = graph().value(id).producer;
    return producer ? static_cast<std::int64_t>(topology().position(producer)) : -1;
}

Precision LayerGraph::precision(ValueId id, const Tensor& tensor) const {
    if (tensor.isSequence() || tensor.count() == 0) return {};
    if (byteSize(tensor.dtype()) > (isFloat(tensor.dtype()) ? 1 : 2) || tensor.dtype() == DType::Bool)
        return {tensor.dtype()};
    const auto [entry, isNew] = m_quantizations.try_emplace(id);
    if (isNew) entry->second = quantizationOf(graph(), topology(), id);
    return {tensor.dtype(), entry->second};
}

bool LayerGraph::isLayer(NodeId id) const {
    return operatorOf(id) && operatorOf(id)->category() == Category::Layer;
}

bool LayerGraph::readsShapes(NodeId id) const {
    return operatorOf(id) && withoutQuantization(*operatorOf(id)).as<ShapeOf>();
}

bool LayerGraph::converts(NodeId id) const {
    return operatorOf(id) && (operatorOf(id)->category() == Category::Quantization || operatorOf(id)->as<Cast>());
}

bool LayerGraph::narrows(NodeId id) const {
    if (!converts(id)) return false;
    const Operator& op = *operatorOf(id);
    if (const auto* linear = op.as<Quantize>()) return !linear->inverse;
    if (const auto* cast = op.as<Cast>()) return isFloat(cast->to) && bitSize(cast->to) < 32;
    const auto* wrapper = op.as<Quantized>();
    return wrapper && !wrapper->results.empty() && wrapper->results[0].quantization.present();
}

bool LayerGraph::copies(NodeId id) const {
    if (!operatorOf(id)) return false;
    const Operator& op = withoutQuantization(*operatorOf(id));
    return converts(id) || op.as<Identity>() || op.as<Dropout>() || op.as<Reshape>() || op.as<Flatten>() ||
           op.as<Squeeze>() || op.as<Unsqueeze>() || op.as<Transpose>() || op.as<LayoutTransform>();
}

bool LayerGraph::isOnlyNarrowed(ValueId id) const {
    const auto isNarrowed = [&](const Use& use) { return narrows(use.node) && use.input == 0; };
    const auto isIgnored = [&](const Use& use) { return !matters(use.node) || readsShapes(use.node); };
    return !m_isOutput[id.index()] &&
           std::ranges::all_of(topology().uses(id), [&](const Use& use) { return isNarrowed(use) || isIgnored(use); });
}

std::vector<NodeId> LayerGraph::sorted(std::vector<NodeId> nodes) const {
    std::ranges::sort(nodes, {}, [&](NodeId id) { return topology().position(id); });
    return nodes;
}

std::vector<NodeId> LayerGraph::nodesBehind(ValueId id, const std::function<bool(ValueId)>& isStart,
                                            std::int64_t earliest) const {
    if (!graph().value(id).producer) return {};
    std::vector<NodeId> nodes{graph().value(id).producer};
    std::unordered_set<NodeId> seen{nodes.front()};
    for (std::size_t next = 0; next < nodes.size(); ++next)
        for (const ValueId input : graph().node(nodes[next]).inputs) {
            const NodeId producer = varies(input) && !isStart(input) ? graph().value(input).producer : NodeId();
            if (producer && position(input) >= earliest && !readsShapes(producer) && seen.insert(producer).second)
                nodes.push_back(producer);
        }
    return sorted(std::move(nodes));
}

std::vector<NodeId> LayerGraph::nodesAhead(std::vector<ValueId> starts, int deepest, std::size_t most) const {
    std::vector<NodeId> nodes;
    std::unordered_set<NodeId> seen;
    for (std::size_t next = 0; next < starts.size() && nodes.size() < most; ++next)
        for (const Use& use : topology().uses(starts[next])) {
            if (nodes.size() == most || !matters(use.node) || readsShapes(use.node) || !seen.insert(use.node).second)
                continue;
            const std::size_t before = starts.size();
            for (const ValueId output : graph().node(use.node).outputs)
                if (output && depth(output) <= deepest) starts.push_back(output);
            if (starts.size() > before) nodes.push_back(use.node);
        }
    return sorted(std::move(nodes));
}

}  // namespace graphstep::accuracy
