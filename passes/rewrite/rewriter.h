#pragma once

#include "core/base/progress.h"
#include "core/formats/binding/respell.h"
#include "core/ir/history.h"
#include "core/ir/topology.h"
#include <deque>
#include <unordered_set>

namespace graphstep {

/// Writes one graph's history for a pass that edits it. It keeps a live list of uses, and each edit belongs to the open
/// step. Most passes need only now(), uses() and a Patch.
class Rewriter {
public:
    explicit Rewriter(const Revision& start);

    /// The graph as the edits so far have left it.
    const Revision& now() const { return m_now; }
    /// The graph that the pass started from, and its order.
    const Graph& base() const { return *m_history->base(); }
    /// What new nodes are spelled in: the graph's own dialect and version, unless the pass has chosen others.
    const OperatorSet& operators() const { return m_operators; }
    void spellIn(OperatorSet operators) { m_operators = std::move(operators); }
    const Topology& topology() const { return m_topology; }
    History& history() { return *m_history; }
    const std::shared_ptr<History>& sharedHistory() const { return m_history; }
    /// What a rewrite may rely on. That is the history's fact, unless the pass has called relyOn().
    const Fact& fact(ValueId value) const;
    /// For a pass that infers under stricter conditions than InferShape does. By value index.
    void relyOn(std::vector<Fact> facts);
    PortFacts ports(const Node& node) const;
    /// Who reads the value now. The graph's outputs are not among them.
    std::vector<Use> uses(ValueId value) const;
    bool isOutput(ValueId value) const;
    /// Whether another node has it as a control input.
    bool isAwaited(NodeId node) const { return m_awaited.contains(node); }
    /// For a format that has none.
    void dropControlInputs();
    /// Whether the value cannot take an output's name, so that a node must copy it to stand for one.
    bool needsCopyAsOutput(ValueId value) const;
    bool canCopy(const Value& value) const;
    std::string freshName(const std::string& wanted) { return names().fresh(wanted); }
    /// For what moves here out of a subgraph: its own name, unless this graph has that already.
    std::string movedName(const std::string& name);

    /// `trusted` is for fact(), and `shown` for the history.
    ValueId addValue(Value value, Fact trusted, Fact shown, const Layout& layout = {});
    /// Its outputs must name it as their producer already.
    NodeId addNode(Node node);
    ValueId addConstant(const std::string& name, const WeightPtr& weight);
    /// Adds the node, its new constants and its one output, whose producer is filled in.
    ValueId addNode(Respelled spelled, Value output, const Fact& fact, const Layout& layout);
    void setNode(NodeId id, Node node);
    /// The same, after adding its new constants.
    void setNode(NodeId id, Respelled spelled);
    /// Gives a node the meaning that its record has with its present inputs.
    void bindAgain(Node& node) const;
    /// Also binds the node again, if its operator may hold the value of either input.
    void setInput(Use use, ValueId value);
    /// Makes the readers of `old` read `by`. Where `old` is an output of the graph, `by` takes its place and its name.
    void replaceUses(ValueId old, ValueId by, std::span<const Use> readers);
    /// Makes a value an output of the graph, under the name of the one that it replaces.
    void setOutput(std::size_t index, ValueId value);
    /// Throws Error if that many more calls of setOutput() would be too many, since each records the whole list.
    void requireRoomForOutputs(std::size_t moreChanges) const;
    /// Removes a node and its outputs.
    void erase(NodeId id);
    /// Removes a weight or a capture.
    void erase(ValueId id);
    /// Forgets the shapes of the node's outputs and of the weights that only inference gave one, and applies its rule.
    void inferAgain(NodeId id);

private:
    NameSupply& names() { return m_names ? *m_names : m_names.emplace(base()); }
    void addConstants(Respelled& spelled);
    void bindIfQuantized(Node& node) const;
    void noteUses(NodeId id, const Node& node, const Node* before);
    ValueId copyOf(ValueId value, const std::string& name);
    void rename(ValueId id, const std::string& name);

    std::shared_ptr<History> m_history;
    Revision m_now;
    OperatorSet m_operators;
    Topology m_topology;
    std::optional<NameSupply> m_names;           ///< Made on first use, since many passes add no name.
    std::unordered_set<std::string> m_ownNames;  ///< Without those in subgraphs. Filled on first use.
    std::deque<Fact> m_trusted;
    /// Uses that the topology lacks. Those that have ended are skipped when read.
    std::unordered_map<ValueId, std::vector<Use>> m_newUses;
    std::unordered_set<NodeId> m_awaited;
    std::size_t m_outputsChanged = 0;
};

/// Gets a graph's revision and its subgraphPrefix(), which is empty for the main graph, and returns its history.
using GraphRewrite = std::function<std::shared_ptr<History>(const Revision& start, const std::string& prefix)>;

/// Applies a rewrite to the main graph and to each subgraph that it leaves. A subgraph is handed over as a graph that
/// stands alone, whose inputs and outputs must stay as they are.
HistoryPtr rewriteEachGraph(const Revision& start, const GraphRewrite& rewrite);
/// The history of a pass that does nothing.
HistoryPtr unchanged(const Revision& start);

}  // namespace graphstep
