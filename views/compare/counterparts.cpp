#include "views/compare/counterparts.h"

#include "core/ops/operator.h"

namespace graphstep {
namespace {

/// The one that does a layer's work, as opposed to those that convert or move its tensors.
NodeId mainNodeOf(const Graph& graph, const std::vector<NodeId>& nodes) {
    const auto found = std::ranges::max_element(nodes, {}, [&](NodeId id) {
        const Category category = graph.node(id).meaning.op->category();
        return category == Category::Layer                                         ? 2
               : category == Category::Shape || category == Category::Quantization ? 0
                                                                                   : 1;
    });
    return found == nodes.end() ? NodeId() : *found;
}

}  // namespace

Counterparts::Counterparts(const ModelComparison& comparison) {
    if (!comparison.second) return;
    const Graph& first = *comparison.graph;
    const Graph& second = *comparison.second;
    if (comparison.accuracy)
        for (const PairedLayer& layer : comparison.accuracy->layers) linkLayer(first, second, layer);
    std::unordered_map<std::string_view, ValueId> byName;
    for (const ValueId id : second.values()) byName.emplace(second.value(id).name, id);
    const auto link = [&](ValueId own, const std::string& name) {
        if (const auto other = byName.find(name); other != byName.end()) linkTensors(first, second, own, other->second);
    };
    if (comparison.numbers)
        for (const TensorDifference& tensor : comparison.numbers->tensors) link(tensor.value, tensor.counterpart);
    if (first.dialect != second.dialect || (comparison.numbers && comparison.numbers->matchedByValue)) return;
    for (const ValueId id : first.values()) link(id, first.value(id).name);
}

void Counterparts::linkLayer(const Graph& first, const Graph& second, const PairedLayer& layer) {
    const NodeId own = mainNodeOf(first, layer.firstNodes);
    const NodeId other = mainNodeOf(second, layer.secondNodes);
    for (const NodeId node : layer.firstNodes)
        if (other) m_toSecond.nodes.emplace(node, other);
    for (const NodeId node : layer.secondNodes)
        if (own) m_toFirst.nodes.emplace(node, own);
    linkTensors(first, second, layer.first, layer.second);
}

void Counterparts::linkTensors(const Graph& first, const Graph& second, ValueId own, ValueId other) {
    m_toSecond.values.emplace(own, other);
    m_toFirst.values.emplace(other, own);
    if (!first.value(own).producer || !second.value(other).producer) return;
    m_toSecond.nodes.emplace(first.value(own).producer, second.value(other).producer);
    m_toFirst.nodes.emplace(second.value(other).producer, first.value(own).producer);
}

Selection Counterparts::Links::find(const Selection& from) const {
    if (nodes.contains(from.node)) return {.node = nodes.at(from.node)};
    return values.contains(from.value) ? Selection{.value = values.at(from.value)} : Selection();
}

}  // namespace graphstep
