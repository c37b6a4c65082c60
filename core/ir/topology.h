#pragma once

#include "core/ir/graph.h"

#include <span>
#include <unordered_map>
#include <vector>

namespace graphstep {

/// One input of one node.
struct Use {
    NodeId node;
    int input = 0;

    bool operator==(const Use&) const = default;
};

/// Who reads each value, and an order in which to visit the nodes. A snapshot: it does not follow later edits.
class Topology {
public:
    explicit Topology(const Graph& graph);

    /// Producers and control inputs come first, except around a cycle. A sorted graph keeps its order.
    const std::vector<NodeId>& order() const { return m_order; }
    std::size_t position(NodeId node) const { return m_positions[node.index()]; }
    std::span<const Use> uses(ValueId value) const;
    /// A node on a cycle, or none.
    NodeId cycle() const { return m_cycle; }

private:
    std::vector<NodeId> m_order;
    std::vector<std::size_t> m_positions;
    std::vector<Use> m_uses;
    std::vector<std::size_t> m_firstUse;
    NodeId m_cycle;
};

/// By value index: whether it is the same for every input, because it depends on constants alone.
std::vector<bool> constantValues(const Graph& graph, const Topology& topology);

/// Hands out names that no node or value of a graph, or of its regions, has.
class NameSupply {
public:
    explicit NameSupply(const Graph& graph);
    /// `wanted`, or `wanted_2`, `wanted_3`… if that is taken.
    std::string fresh(const std::string& wanted);

private:
    /// Each name that is taken, with the last suffix that was tried on it.
    std::unordered_map<std::string, int> m_taken;
};

/// For the dialects that name a tensor after its node: `name`, `name:1`…
std::string tensorNameOf(const std::string& node, std::size_t output);

}  // namespace graphstep
