#pragma once

#include "passes/rewrite/rewriter.h"

namespace graphstep {

/// One rewrite of a graph. It is checked as it is built, and changes nothing until it is committed as one step, so a
/// pass may catch an Error and go on. Commit or drop a patch before the graph is edited in any other way.
class Patch {
public:
    explicit Patch(Rewriter& graph);

    ValueId constant(std::string name, const Tensor& tensor);
    /// A new node with one output, which gets its fact from the operator's rule. Throws Error if the graph's dialect
    /// cannot spell the operator, or if its rule has a conflict.
    ValueId add(std::string name, const OperatorPtr& op, const std::vector<ValueId>& inputs);
    /// All that read `old` are to read `by`. Throws Error if the two differ in type, shape, layout or quantization.
    void replace(ValueId old, ValueId by);
    void erase(NodeId node);

    /// `about` is the step's current node. Throws Error, with nothing changed, if an erased node is still needed.
    void commit(NodeId about, Sentence title, Sentence reason);

private:
    /// A constant, or a node with its output.
    struct Addition {
        Value value;
        Fact fact;
        Layout layout;
        std::optional<Respelled> node;
    };

    ValueId stage(Addition addition);
    Addition* additionOf(ValueId id);
    const Fact& factOf(ValueId id);
    void requireErasable(NodeId id) const;

    Rewriter& m_graph;
    std::size_t m_firstNewValue;
    std::vector<Addition> m_additions;
    std::vector<std::pair<ValueId, ValueId>> m_replacements;
    std::vector<NodeId> m_erased;
};

}  // namespace graphstep
