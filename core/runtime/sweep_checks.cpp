// How a sweep reaches the nodes that check something, such as an Assert, and what their failure stops.

#include "core/runtime/sweep.h"

namespace graphstep {

std::vector<NodeId> Sweep::predecessorsOf(NodeId id) const {
    std::vector<NodeId> earlier = m_graph.node(id).controlInputs;
    for (const ValueId input : m_graph.node(id).inputs)
        if (input && !m_slots[input.index()].given && m_graph.value(input).producer)
            earlier.push_back(m_graph.value(input).producer);
    return earlier;
}

void Sweep::scheduleCheck(NodeId id, bool everyCheck, std::vector<bool>& awaited) {
    const Node& node = m_graph.node(id);
    const bool replaced =
        std::ranges::any_of(node.outputs, [&](ValueId output) { return output && m_slots[output.index()].given; });
    if (m_prepared.isCheck[id.index()] && !replaced && (everyCheck || awaited[id.index()]))
        m_scheduled[id.index()] = true;
    // Any other node that is only waited for changes no result, and may have no kernel.
    if (m_scheduled[id.index()]) {
        for (const NodeId earlier : node.controlInputs) awaited[earlier.index()] = true;
    } else if (awaited[id.index()]) {
        for (const NodeId earlier : predecessorsOf(id)) awaited[earlier.index()] = true;
    }
}

NodeId Sweep::failedCheckBefore(NodeId id) {
    if (m_failedCheck.empty()) return {};
    m_isTraced.resize(m_graph.nodeCount());
    const auto& order = m_prepared.topology.order();
    // A fused node's members are stepped late, so `id` may have been traced already.
    for (; m_checksTraced < order.size() && !m_isTraced[id.index()]; ++m_checksTraced) {
        const NodeId next = order[m_checksTraced];
        NodeId& failed = m_failedCheck[next.index()];
        for (const NodeId earlier : predecessorsOf(next)) {
            const bool fails =
                m_prepared.isCheck[earlier.index()] && m_runs[earlier.index()].state == NodeRun::State::Failed;
            if (!failed) failed = fails ? earlier : m_failedCheck[earlier.index()];
        }
        m_isTraced[next.index()] = true;
    }
    return m_failedCheck[id.index()];
}

void Sweep::requireChecksPassed() const {
    if (m_prepared.isCheck.empty()) return;
    for (const NodeId id : m_order)
        if (const NodeId culprit = m_runs[id.index()].culprit; culprit && m_prepared.isCheck[id.index()])
            throw Error("{}", failureOf(culprit));
}

}  // namespace graphstep
