#pragma once

#include "passes/rewrite/patch.h"
#include "passes/simplify/proven_facts.h"

namespace graphstep::simplifying {

/// One graph while Simplify edits it, with the questions that rules ask of it.
class WorkingGraph {
public:
    /// `given` has what is proved of its inputs, by value index.
    WorkingGraph(const Revision& start, std::vector<Fact> given, const Progress& progress);

    Rewriter& edits() { return m_edits; }
    const Rewriter& edits() const { return m_edits; }
    const Revision& now() const { return m_edits.now(); }
    const ProvenFacts& facts() const { return *m_facts; }
    /// The nodes that it has now, each after those that it reads. Valid until the next call.
    const std::vector<NodeId>& order();

    const Node& node(NodeId id) const { return now().node(id); }
    const Value& value(ValueId id) const { return now().value(id); }
    /// What holds in every run.
    const Fact& fact(ValueId id) const { return m_edits.fact(id); }
    PortFacts ports(NodeId id) const { return m_edits.ports(node(id)); }
    /// For the nodes that a rewrite of this one adds.
    std::string nameOf(NodeId id) const { return now().link(id).text; }

    /// Null for no node, for a removed one, and for one that must be left alone: an unknown operator, a node with a
    /// conflict, or one that control flow or a control dependency involves.
    const Operator* op(NodeId id) const;
    template <class Family>
    const Family* as(NodeId id) const {
        const Operator* found = op(id);
        return found ? found->as<Family>() : nullptr;
    }
    /// Null where op() is.
    OperatorPtr canonical(NodeId id) const;
    /// The same as a family, if the node's operator is of it both before and after.
    template <class Family>
    std::optional<Family> canonicalAs(NodeId id) const {
        const OperatorPtr form = as<Family>(id) ? canonical(id) : nullptr;
        return form && form->as<Family>() ? std::optional(*form->as<Family>()) : std::nullopt;
    }
    /// Whether nothing is lost if the node does not run, once nothing reads its outputs.
    bool isRemovable(NodeId id) const;
    /// Whether the same inputs always give the same outputs too.
    bool isPure(NodeId id) const;

    /// Numbered as the family numbers them. None if absent.
    ValueId input(NodeId id, int index = 0) const;
    ValueId output(NodeId id, int index = 0) const;
    NodeId producer(ValueId id) const { return id ? value(id).producer : NodeId(); }
    bool isRead(ValueId id) const;
    /// None if several nodes read the value, or if it is an output of the graph.
    NodeId soleReader(ValueId id) const;

    /// Null unless the value is a weight or a constant node's, its data is at hand, and no caller can replace it.
    WeightPtr constant(ValueId id) const;
    /// The number that all elements are, if that is known.
    std::optional<double> uniformValue(ValueId id) const;
    /// Whether the node only works out sizes: InferShape knows each element of its outputs, and some are no numbers.
    bool computesSizes(NodeId id) const;
    /// Of all the graph's weights when the pass began.
    std::int64_t weightBytes() const { return m_weightBytes; }

    /// Infers the graph as it is now. Returns false, and does nothing, if it has not changed since the last time.
    bool inferAgain();
    /// One step that gives a node its simplified subgraphs, by index.
    void setSubgraphs(NodeId owner, const std::vector<std::pair<int, Graph>>& subgraphs,
                      std::shared_ptr<const Explanation> explanation);
    /// For a subgraph, once it is done.
    void dropUnreadCaptures();

private:
    void findUntouchableNodes(const Graph& graph);

    Rewriter m_edits;
    std::vector<Fact> m_given;
    Progress m_progress;
    std::optional<ProvenFacts> m_facts;
    StepId m_inferredAt;
    std::vector<bool> m_isUntouchable;
    std::vector<NodeId> m_order;
    StepId m_orderedAt;
    std::int64_t m_weightBytes = 0;
};

/// Whether both shapes are known, and equal in every run.
bool haveSameShape(const Fact& a, const Fact& b);
bool areEqual(const Dim& a, const Dim& b);
/// The elements of an integer tensor, if each is known as a number or an expression.
std::optional<Shape> sizesIn(const Fact& fact);
/// Such as "[batch, 3, 224]".
std::string listText(const Shape& sizes);

}  // namespace graphstep::simplifying
