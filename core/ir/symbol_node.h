#pragma once

#include "core/ir/symbol.h"

// The inside of Symbol, for the symbol*.cpp sources only.
namespace graphstep {

using SymbolNodePtr = std::shared_ptr<SymbolNode>;

/// What a graph says beside its nodes and values.
struct SymbolFrame {
    Graph empty;
};

struct SymbolNode {
    enum class Kind {
        Variable,
        Functor,
        Operator,
        /// Stands for an output of a later node on a cycle, which it must not own.
        Feedback,
    };
    struct Output {
        /// An empty name follows the node's.
        Value value;
        bool present = true;
        ValueId loadedAs;  ///< Its id in the graph that `frame` describes.
    };

    SymbolNode() = default;
    SymbolNode(const SymbolNode&) = default;
    SymbolNode& operator=(const SymbolNode&) = delete;
    /// Frees a chain without recursion.
    ~SymbolNode();

    bool isVariable() const { return kind == Kind::Variable; }
    /// A variable's attributes are in its value.
    const Source* source() const { return isVariable() ? outputs.front().value.source.get() : node.source.get(); }
    const PortSpec* inputPort(int position) const;
    bool shows(int output) const;
    /// As a Node that a binding can read, with stand-ins for the ids.
    Node asNode() const;
    std::vector<WeightPtr> constants() const;
    void bind();

    Kind kind = Kind::Variable;
    /// Name, scope, record and meaning. Its lists of ids are empty.
    Node node;
    std::vector<Symbol::Entry> inputs;  ///< With no node for an absent one.
    std::vector<SymbolNodePtr> controlInputs;
    std::vector<Output> outputs;
    Symbol::Rules rules;
    std::shared_ptr<const SymbolFrame> frame;
    std::weak_ptr<SymbolNode> feedback;
    int feedbackIndex = 0;
};

/// Every node that the roots need, each after those that it needs.
std::vector<SymbolNodePtr> depthFirst(const std::vector<SymbolNodePtr>& roots);

}  // namespace graphstep
