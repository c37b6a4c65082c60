#pragma once

#include "core/ir/graph.h"
#include "core/ir/step.h"

#include "core/ir/subgraph.h"
#include <functional>
#include <map>
#include <memory>
#include <span>
#include <vector>

namespace graphstep {

/// The values that one editable thing has had, each with the step that set it.
template <class T>
class Slot {
public:
    struct Version {
        StepId since;
        T value;
    };

    /// Null before the first version.
    const T* at(StepId step) const {
        for (auto version = m_versions.rbegin(); version != m_versions.rend(); ++version)
            if (version->since <= step) return &version->value;
        return nullptr;
    }
    void set(StepId step, T value) {
        if (!m_versions.empty() && m_versions.back().since == step) m_versions.pop_back();
        m_versions.push_back({step, std::move(value)});
    }
    const std::vector<Version>& versions() const { return m_versions; }

private:
    std::vector<Version> m_versions;
};

class History;
using HistoryPtr = std::shared_ptr<const History>;

/// Everything that a pass did to a graph. The pass fills it and publishes it as a pointer to const; from then on any
/// thread may read any step. Ids are those of the graph that it started from, plus what the pass appended.
/// Each subgraph has a history of its own, whose graph is a detachedSubgraph().
class History {
public:
    explicit History(GraphPtr graph);
    /// Starts from another pass's graph, facts and layouts.
    explicit History(const Revision& start);
    /// The edits of passes that ran one after the other, as one history. It has no problems and no explanations.
    static HistoryPtr joined(std::span<const HistoryPtr> passes);

    /// Opens a step. Every edit until the next one belongs to it; edits before the first belong to step 0.
    void beginStep(Step step);
    NodeId addNode(Node node);
    ValueId addValue(Value value);
    void setNode(NodeId id, Node node);
    void setValue(ValueId id, Value value);
    void setFact(ValueId id, Fact fact);
    void setLayout(ValueId id, Layout layout);
    void setOutputs(std::vector<ValueId> outputs);
    /// From this step on, the graph is in another dialect or version.
    void setDialect(std::string dialect, int version) { m_dialect.set(lastStep(), {std::move(dialect), version}); }
    void addProblem(Problem problem);
    void addAssumption(Assumption assumption);
    void setSubgraph(SubgraphSite site, HistoryPtr history) { m_subgraphs[site] = std::move(history); }

    const GraphPtr& base() const { return m_base; }
    /// The graph before any pass.
    const GraphPtr& original() const { return m_original; }
    /// The history of InferShape, whose problems and assumptions still hold in later passes.
    const History& inference() const { return m_inference ? *m_inference : *this; }
    const std::map<SubgraphSite, HistoryPtr>& subgraphs() const { return m_subgraphs; }
    /// These count what exists at any step.
    std::size_t nodeCount() const { return m_nodes.size(); }
    std::size_t valueCount() const { return m_values.size(); }
    StepId lastStep() const { return StepId(m_steps.size()); }
    /// From 1 to lastStep().
    const Step& step(StepId id) const { return m_steps.at(id.index() - 1); }
    /// The first step that has the node as its current one or touches it; none if no step does.
    StepId firstVisit(NodeId id) const { return m_firstVisits[id.index()]; }
    const Slot<Node>& nodeEdits(NodeId id) const { return m_nodes[id.index()]; }
    const Slot<std::vector<ValueId>>& outputEdits() const { return m_outputs; }
    /// The step that learned something, or none if it was never learned.
    StepId learnedAt(const Place& place) const;
    const std::vector<Problem>& problems() const { return m_problems; }
    const std::vector<Assumption>& assumptions() const { return m_assumptions; }
    bool hasConflict() const;

    /// The pass as a few plain lines, to which StepText::line points.
    std::vector<std::string> algorithm;
    /// For a pass whose graph is not whole between two steps: makes it so, in a history of its own.
    Revision (*finishHalfDone)(const Revision& halfDone) = nullptr;

private:
    friend class Revision;

    void touch(NodeId id);
    void touch(ValueId id);

    void append(const History& next);

    GraphPtr m_base;
    GraphPtr m_original;
    HistoryPtr m_inference;  ///< Null in InferShape's own.
    std::map<SubgraphSite, HistoryPtr> m_subgraphs;
    std::vector<Step> m_steps;
    std::vector<Slot<Node>> m_nodes;
    std::vector<Slot<Value>> m_values;
    std::vector<Slot<Fact>> m_facts;
    std::vector<Slot<Layout>> m_layouts;
    Slot<std::vector<ValueId>> m_outputs;
    Slot<std::pair<std::string, int>> m_dialect;
    std::vector<StepId> m_firstVisits;
    std::vector<Problem> m_problems;
    std::vector<Assumption> m_assumptions;
};

/// A history as it stood after one step. Stepping back is only a read. Cheap to copy.
class Revision {
public:
    Revision() = default;
    /// The end of the history. While a pass still writes to it, that end moves along.
    explicit Revision(HistoryPtr history) : m_history(std::move(history)) {}
    Revision(HistoryPtr history, StepId step) : m_history(std::move(history)), m_step(step) {}

    explicit operator bool() const { return m_history != nullptr; }
    const History& history() const { return *m_history; }
    const HistoryPtr& sharedHistory() const { return m_history; }
    StepId step() const { return std::min(m_step, m_history->lastStep()); }
    Revision at(StepId step) const { return {m_history, step}; }

    /// Added by now, and not removed.
    bool has(NodeId id) const;
    bool has(ValueId id) const;
    /// One that is added later is given as it will first be.
    const Node& node(NodeId id) const;
    const Value& value(ValueId id) const;
    const Fact& fact(ValueId id) const;
    const Layout& layout(ValueId id) const;
    const std::vector<ValueId>& inputs() const { return m_history->m_base->inputs; }
    const std::vector<ValueId>& outputs() const;
    /// False while the pass has yet to come to the node.
    bool reached(NodeId id) const;

    /// A subgraph's history: at its end once this pass has come to its node, and before that at its start. Null if
    /// there is none.
    Revision subgraph(SubgraphSite site) const;
    Revision subgraph(const SubgraphPath& path) const;
    /// Whether this pass or an earlier one has edited the graph, or one of its subgraphs.
    bool isEdited() const;

    /// The graph of this moment, under the same ids, but with the subgraphs as its nodes hold them. Takes time in
    /// proportion to its size if the pass edited it.
    GraphPtr graph() const;
    /// This revision's own step in words. Empty at step 0.
    StepText describe() const;
    /// A name that links to its node or value in a Sentence.
    Sentence::Part link(NodeId id) const;
    Sentence::Part link(ValueId id) const;

    bool operator==(const Revision& other) const {
        return m_history == other.m_history && (!m_history || step() == other.step());
    }

private:
    bool hasOwnEdits() const;

    HistoryPtr m_history;
    StepId m_step;
};

/// As for a graph. These also name a subgraph whose node a pass has added.
std::string subgraphPrefix(const Revision& outer, SubgraphSite site);
std::string subgraphPrefix(const Revision& main, const SubgraphPath& path);

/// Visits the main graph and then the subgraphs at any depth. `prefix` is the subgraphPrefix() of the path.
void forEachGraph(const Revision& main,
                  const std::function<void(const Revision&, const SubgraphPath&, const std::string& prefix)>& visit);

}  // namespace graphstep
