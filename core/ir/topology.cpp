#include "core/ir/topology.h"

#include "core/ir/dialect.h"

#include <fmt/format.h>

#include <numeric>

namespace graphstep {

Topology::Topology(const Graph& graph) : m_positions(graph.nodeCount()), m_firstUse(graph.valueCount() + 1) {
    enum class Mark : char { New, Open, Done };
    std::vector<Mark> marks(graph.nodeCount(), Mark::New);
    std::vector<std::pair<NodeId, std::size_t>> path;  // Each node with the next of its predecessors to visit.
    const auto enter = [&](NodeId id) {
        if (!id || graph.node(id).removed) return;
        if (marks[id.index()] == Mark::Open && !m_cycle) m_cycle = id;
        if (marks[id.index()] != Mark::New) return;
        marks[id.index()] = Mark::Open;
        path.emplace_back(id, 0);
    };
    for (const NodeId root : graph.nodes()) {
        enter(root);
        while (!path.empty()) {
            const NodeId id = path.back().first;
            const std::size_t next = path.back().second++;
            const Node& node = graph.node(id);
            if (next < node.inputs.size()) {
                const NodeId producer = node.inputs[next] ? graph.value(node.inputs[next]).producer : NodeId();
                if (producer && !closesLoop(graph.node(producer), node)) enter(producer);
            } else if (next < node.inputs.size() + node.controlInputs.size()) {
                enter(node.controlInputs[next - node.inputs.size()]);
            } else {
                marks[id.index()] = Mark::Done;
                m_positions[id.index()] = m_order.size();
                m_order.push_back(id);
                path.pop_back();
            }
        }
    }

    for (const NodeId id : m_order)
        for (const ValueId input : graph.node(id).inputs)
            if (input) ++m_firstUse[input.index() + 1];
    std::partial_sum(m_firstUse.begin(), m_firstUse.end(), m_firstUse.begin());
    m_uses.resize(m_firstUse.back());
    std::vector<std::size_t> filled = m_firstUse;
    for (const NodeId id : m_order) {
        const auto& inputs = graph.node(id).inputs;
        for (int input = 0; input < inputs.size(); ++input)
            if (inputs[input]) m_uses[filled[inputs[input].index()]++] = {id, input};
    }
}

std::span<const Use> Topology::uses(ValueId value) const {
    return {m_uses.data() + m_firstUse[value.index()], m_uses.data() + m_firstUse[value.index() + 1]};
}

std::vector<bool> constantValues(const Graph& graph, const Topology& topology) {
    std::vector<bool> constant(graph.valueCount());
    for (const ValueId id : graph.values())
        constant[id.index()] = graph.value(id).weight || graph.value(id).kind == Value::Kind::Weight;
    for (const NodeId id : topology.order()) {
        const Node& node = graph.node(id);
        const auto isConstant = [&](ValueId input) { return !input || constant[input.index()]; };
        if (node.inputs.empty() || !std::ranges::all_of(node.inputs, isConstant)) continue;
        for (const ValueId output : node.outputs)
            if (output) constant[output.index()] = true;
    }
    return constant;
}

NameSupply::NameSupply(const Graph& graph) {
    std::vector<const Graph*> pending{&graph};
    while (!pending.empty()) {
        const Graph& next = *pending.back();
        pending.pop_back();
        for (const ValueId id : next.values()) m_taken.emplace(next.value(id).name, 1);
        for (const NodeId id : next.nodes()) {
            m_taken.emplace(next.node(id).name, 1);
            for (const Attribute& attribute : next.node(id).source->attributes)
                if (const auto* region = std::get_if<Region>(&attribute.value)) pending.push_back(region->graph.get());
        }
    }
}

std::string NameSupply::fresh(const std::string& wanted) {
    std::string name = wanted;
    while (!m_taken.emplace(name, 1).second) name = fmt::format("{}_{}", wanted, ++m_taken[wanted]);
    return name;
}

std::string tensorNameOf(const std::string& node, std::size_t output) {
    return output == 0 ? node : node + ":" + std::to_string(output);
}

}  // namespace graphstep
