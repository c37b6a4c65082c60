#pragma once

#include "core/ir/topology.h"

namespace graphstep {

/// By node: see holdsCheck(). Empty if no node does.
std::vector<bool> checkingNodes(const Graph& graph);

/// Which checks, such as an Assert, one sweep must run, and which nodes a failed one stops. A check may have no output,
/// so both follow control dependencies as well as data.
class RunChecks {
public:
    /// `isCheck` is from checkingNodes().
    RunChecks(const Graph& graph, const Topology& topology, const std::vector<bool>& isCheck);

    /// A value that the caller gives does not depend on its node.
    void noteGiven(ValueId value);
    bool isCheck(NodeId id) const { return !m_isCheck.empty() && m_isCheck[id.index()]; }
    /// Whether the node runs: it `isNeeded` for a result, or is a check that something waits for, or is any check if
    /// `everyCheck`. Ask for every node, in reverse topological order.
    bool mustRun(NodeId id, bool isNeeded, bool everyCheck);

    void noteFailure(NodeId id);
    bool anyFailed() const { return !m_failed.empty(); }
    /// A failed check that comes before the node, even by way of nodes that do not run. Ask in the order of the run.
    NodeId failureBefore(NodeId id);

private:
    /// The nodes that give it an input or that it waits for.
    std::vector<NodeId> predecessorsOf(NodeId id) const;

    const Graph& m_graph;
    const Topology& m_topology;
    const std::vector<bool>& m_isCheck;
    std::vector<bool> m_given;    ///< By value.
    std::vector<bool> m_awaited;  ///< By node.
    std::vector<bool> m_failed;   ///< By node. Empty until a check fails.
    /// By node, for the first `m_traced` in topological order.
    std::vector<NodeId> m_failureBefore;
    std::size_t m_traced = 0;
};

}  // namespace graphstep
