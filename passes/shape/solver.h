#pragma once

#include "core/base/progress.h"
#include "core/ir/history.h"
#include "core/ir/topology.h"
#include "core/ops/inference.h"
#include "passes/shape/least_sizes.h"
#include "passes/shape/subgraph_outcomes.h"

#include <map>
#include <queue>
#include <set>

namespace graphstep {

/// What a graph's solver shares with those of its regions.
struct SolverContext {
    Progress progress;
    std::set<std::string> symbolNames;
    /// Fresh symbols by the path of the node that asked, so that a second visit gets the same one.
    std::map<std::string, Dim> freshSymbols;
    /// Nested loops multiply their visits. Past this many, regions are no longer entered and their results are unknown.
    std::int64_t regionVisitsLeft = 2'000'000;
    /// How many more nodes of subgraphs get a history of their own.
    std::int64_t subgraphNodesLeft = 1'000'000;

    /// A name that no other symbol has, close to `wanted`.
    std::string uniqueSymbolName(const std::string& wanted);
};

/// What the last application of a node's rule gave its subgraphs.
struct SubgraphArguments {
    std::vector<Fact> facts;  ///< What holds on every entry, such as in every iteration of a loop.
    int entries = 0;
};

/// Runs one graph's shape rules to a fixed point and records the steps. The node earliest in topological order always
/// goes next, so facts flow forward wherever they can, and the same graph always gives the same steps.
class ShapeSolver final : private InferenceHost {
public:
    /// Starts with the constants known and every node waiting.
    ShapeSolver(GraphPtr graph, SolverContext& context, std::string path = {});

    History& history() { return *m_history; }
    const Revision& now() const { return m_now; }
    const Topology& topology() const { return m_topology; }
    /// Sets a fact within the current step, and wakes the nodes around the value.
    void give(ValueId value, Fact fact);
    /// The same for a value that the caller supplies in place of its node's result, so that the node has no say.
    void supply(ValueId value, Fact fact);
    void solve();
    /// Once all else is known, a size that is still open because an operand's elements are depends on the data.
    /// Gives each such size a symbol, and solves on.
    void nameDataDependentSizes();
    /// Of the branches and loop bodies, at any depth, that each node's last visit entered.
    std::vector<SubgraphOutcome> subgraphOutcomes() const;
    /// Null if the node's rule entered none.
    const SubgraphArguments* argumentsOf(NodeId owner) const;
    /// Names one entry into a subgraph. Solvers with the same path get the same fresh symbols.
    std::string pathInto(NodeId owner, const Graph& subgraph, int entry) const;
    /// Whether an open size can only be the data's doing, and not a conflict's or an unknown operator's.
    bool knowsAllButData() const;

private:
    struct NodeState {
        bool waiting = false;
        bool settled = false;  ///< A constant, or after a conflict: nothing more can be learned here.
        bool warned = false;
        int visits = 0;
        std::vector<std::size_t> assumptions;  ///< Indices into the history's.
    };

    Dim freshSymbol(std::string_view label, std::int64_t least) override;
    RegionResult inferRegion(const GraphPtr& graph, std::vector<Fact> inputs, std::vector<Fact> captures) override;

    NodeId firstTwinOf(NodeId id) const;
    void noteOutcomes(const GraphPtr& graph, const ShapeSolver& inner);
    void wake(NodeId node);
    void visit(NodeId id);
    void visitUnbound(NodeId id);
    Inference::Findings applyRule(const Node& node, Inference& facts);
    std::vector<Assumption> takeNewAssumptions(const NodeState& state, Inference::Findings& findings);
    void record(NodeId id, Inference& facts, Inference::Findings findings);

    GraphPtr m_graph;
    SolverContext& m_context;
    std::string m_path;
    Topology m_topology;
    std::shared_ptr<History> m_history;
    Revision m_now;
    std::vector<NodeState> m_states;
    std::vector<StepId> m_lastLearned;                                                     ///< By value.
    std::priority_queue<std::size_t, std::vector<std::size_t>, std::greater<>> m_waiting;  ///< Positions in the order.
    NodeId m_current;
    LeastSizes m_leastSizes;
    std::map<const Graph*, int> m_regionEntries;  ///< During one call of the current node's rule.
    std::vector<std::string> m_unknownInside;
    std::map<NodeId, std::vector<SubgraphOutcome>> m_outcomes;
    std::map<NodeId, SubgraphArguments> m_arguments;
};

}  // namespace graphstep
