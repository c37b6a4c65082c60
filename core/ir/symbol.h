#pragma once

#include "core/ir/graph.h"

#include <map>

namespace graphstep {

class Dialect;
struct SymbolNode;
struct SymbolFrame;

/// A list of outputs over shared nodes, after NNVM's Symbol: a graph that is built by composition.
///
/// Copying a Symbol shares its nodes, so compose(), setAttributes() and addControlDependencies() show in every Symbol
/// that holds them; deepCopy() and the call operator do not. A function that throws Error changes nothing. Symbols that
/// share nodes must not be changed from two threads.
class Symbol {
public:
    using Attributes = std::vector<std::pair<std::string, AttributeValue>>;
    using Keywords = std::map<std::string, Symbol>;
    using Rules = std::shared_ptr<const Dialect>;

    enum class Inputs {
        All,
        ReadOnly,
        Auxiliary,  ///< Variables that an operator updates in training, such as a moving mean.
    };
    struct NodeAttribute {
        std::string node;
        std::string key;
        std::string value;
        bool operator==(const NodeAttribute&) const = default;
    };

    /// No outputs.
    Symbol() = default;
    static Symbol variable(std::string name, Fact declared = {});
    /// A variable that has its data.
    static Symbol constant(std::string name, const Tensor& tensor);
    /// An operator that has no inputs yet. `op` is "Conv", "mxnet.Convolution" or one of `rules`. `outputCount` is for
    /// operators whose attributes do not tell it.
    static Symbol functor(std::string_view op, const Attributes& attributes = {}, Rules rules = nullptr,
                          std::optional<int> outputCount = std::nullopt);
    /// The same from a node's record.
    static Symbol functor(Source source, Rules rules = nullptr, std::optional<int> outputCount = std::nullopt);
    static Symbol group(const std::vector<Symbol>& symbols);

    /// toGraph() gives back all of it, even what no output needs. `rules` are those that the graph was bound with.
    static Symbol fromGraph(const Graph& graph, const Rules& rules = nullptr);
    /// Bound and sorted. A node with no name is named after its operator: `relu0`.
    Graph toGraph() const;

    std::size_t outputCount() const { return m_outputs.size(); }
    std::vector<Symbol> outputs() const;
    Symbol operator[](std::size_t index) const;
    Symbol deepCopy() const;
    /// The outputs, and then every variable and node with its inputs and attributes.
    std::string text() const;

    /// On a functor, fills its inputs in order and by port name; each one that is left becomes a new variable
    /// `name_port`. On anything else, replaces variables: in the order of inputs(), and by name. Every argument must
    /// have one output. A `name` renames the first output's node.
    void compose(const std::vector<Symbol>& positional, const Keywords& keywords = {}, const std::string& name = {});
    /// deepCopy(), then compose().
    Symbol operator()(const std::vector<Symbol>& positional, const Keywords& keywords = {},
                      const std::string& name = {}) const;

    /// The variables, depth first.
    std::vector<Symbol> inputs(Inputs which = Inputs::All) const;
    std::vector<std::string> inputNames(Inputs which = Inputs::All) const;
    /// A tensor's own name if it has one, and otherwise `node_port`.
    std::vector<std::string> outputNames() const;
    /// Every variable and every node's visible outputs.
    Symbol internals() const;
    /// The inputs of the nodes that make the outputs.
    Symbol children() const;

    // The rest is about one node, and throws Error for a group of several.

    /// Makes this node wait for the nodes of `before`.
    void addControlDependencies(const Symbol& before);
    /// The key `name` renames.
    void setAttributes(const Attributes& attributes);
    /// Also answers `name`, `op_name` and `_value_index`.
    std::optional<std::string> attribute(std::string_view key) const;
    std::map<std::string, std::string> attributes() const;
    /// Of this node and all before it, under the keys `node$key`.
    std::map<std::string, std::string> allAttributes() const;
    std::vector<NodeAttribute> attributesByNode() const;

    /// The same outputs of the very same nodes.
    bool operator==(const Symbol& other) const { return m_outputs == other.m_outputs; }

    /// One output of one node.
    struct Entry {
        std::shared_ptr<SymbolNode> node;
        int index = 0;
        bool operator==(const Entry&) const = default;
    };

private:
    Symbol over(std::vector<Entry> entries) const;
    std::vector<std::shared_ptr<SymbolNode>> reachable(bool withUnused = false) const;
    SymbolNode& soleNode(std::string_view action) const;
    void fillPorts(const std::vector<Entry>& positional, const std::map<std::string, Entry>& keywords,
                   const std::string& name);
    void replaceVariables(const std::vector<Entry>& positional, const std::map<std::string, Entry>& keywords);

    std::vector<Entry> m_outputs;
    /// Set for one that came from a graph: what that says beside its nodes, and all its nodes in their order.
    std::shared_ptr<const SymbolFrame> m_frame;
    std::vector<std::shared_ptr<SymbolNode>> m_members;
};

}  // namespace graphstep
