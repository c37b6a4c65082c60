#include "core/runtime/run_checks.h"

#include "core/ops/control/check.h"

namespace graphstep {

std::vector<bool> checkingNodes(const Graph& graph) {
    std::vector<bool> isCheck;
    for (const NodeId id : graph.nodes()) {
        if (!holdsCheck(graph.node(id))) continue;
        isCheck.resize(graph.nodeCount());
        isCheck[id.index()] = true;
    }
    return isCheck;
}

RunChecks::RunChecks(const Graph& graph, const Topology& topology, const std::vector<bool>& isCheck)
    : m_graph(graph), m_topology(topology), m_isCheck(isCheck), m_given(isCheck.empty() ? 0 : graph.valueCount()),
      m_awaited(isCheck.size()) {}

void RunChecks::noteGiven(ValueId value) {
    if (!m_isCheck.empty()) m_given[value.index()] = true;
}

std::vector<NodeId> RunChecks::predecessorsOf(NodeId id) const {
    std::vector<NodeId> earlier = m_graph.node(id).controlInputs;
    for (const ValueId input : m_graph.node(id).inputs)
        if (input && !m_given[input.index()] && m_graph.value(input).producer)
            earlier.push_back(m_graph.value(input).producer);
    return earlier;
}

bool RunChecks::mustRun(NodeId id, bool isNeeded, bool everyCheck) {
    if (m_isCheck.empty()) return isNeeded;
    const Node& node = m_graph.node(id);
    const bool replaced =
        std::ranges::any_of(node.outputs, [&](ValueId output) { return output && m_given[output.index()]; });
    const bool runs = isNeeded || (isCheck(id) && !replaced && (everyCheck || m_awaited[id.index()]));
    // Any other node that is only waited for changes no result, and may have no kernel.
    if (runs || m_awaited[id.index()])
        for (const NodeId earlier : runs ? node.controlInputs : predecessorsOf(id)) m_awaited[earlier.index()] = true;
    return runs;
}

void RunChecks::noteFailure(NodeId id) {
    if (!isCheck(id)) return;
    m_failed.resize(m_graph.nodeCount());
    m_failureBefore.resize(m_graph.nodeCount());
    m_failed[id.index()] = true;
}

NodeId RunChecks::failureBefore(NodeId id) {
    if (!anyFailed()) return {};
    for (; m_traced <= m_topology.position(id); ++m_traced) {
        const NodeId next = m_topology.order()[m_traced];
        NodeId& failure = m_failureBefore[next.index()];
        for (const NodeId earlier : predecessorsOf(next))
            if (!failure) failure = m_failed[earlier.index()] ? earlier : m_failureBefore[earlier.index()];
    }
    return m_failureBefore[id.index()];
}

}  // namespace graphstep
