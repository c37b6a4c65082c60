#pragma once

#include "core/ir/dialect.h"

namespace graphstep {

class BlockScope;

/// The record of a new node. `op` is "Conv" or "com.microsoft.Gelu" in the given dialect and version, or names another
/// dialect first: "tensorflow.AddN".
Source sourceFor(std::string_view op, std::string_view dialect = "onnx", int version = 0);

/// How many outputs a new node has unless it is told: its required ones, and the members of a counted group.
int usualOutputCount(const Signature& signature, const Source& source);

/// Builds one node by port name, and checks it against its operator's declaration. Every mistake is an Error that
/// names the node and the port, and leaves the graph as it was.
class NodeBuilder {
public:
    /// `op` is read by sourceFor() in the graph's dialect. `rules` holds the user's own operators.
    NodeBuilder(Graph& graph, std::string_view op, std::string name, const Dialect* rules = nullptr);
    /// The same inside a block, whose path goes before the name.
    NodeBuilder(BlockScope& scope, std::string_view op, std::string_view name, const Dialect* rules = nullptr);

    NodeBuilder& attribute(const std::string& name, AttributeValue value);
    NodeBuilder& input(std::string_view port, ValueId value);
    /// Creates a dynamic group of `count` unset inputs. It stands where the operator declares it; for an operator that
    /// is not declared, after the fixed ports. `index` says instead how many fixed ports come before it.
    NodeBuilder& group(std::string port, int count, std::optional<int> index = std::nullopt);
    /// Sets one member of the group.
    NodeBuilder& input(std::string_view port, int position, ValueId value);
    /// For an operator with optional outputs or a group of them.
    NodeBuilder& outputCount(int count);

    /// Adds the node. Its outputs are named `name`, `name:1`…
    std::vector<ValueId> buildAll();
    /// The same, for its first output.
    ValueId build() { return buildAll().front(); }

private:
    struct Group {
        std::string port;
        std::vector<ValueId> members;
        std::optional<int> index;
    };

    [[noreturn]] void reject(std::string_view cause) const;
    void requireInGraph(std::string_view port, ValueId value) const;
    std::vector<ValueId> inputsInOrderGiven() const;
    std::vector<ValueId> inputsAsDeclared(const PortList& ports) const;
    std::vector<DType> checkedOutputTypes(const Node& node, int count) const;

    Graph& m_graph;
    const Dialect* m_rules;
    std::string m_name;
    std::vector<std::string> m_scope;
    Source m_source;
    std::vector<std::pair<std::string, ValueId>> m_fixed;
    std::optional<Group> m_group;
    std::optional<int> m_outputCount;
};

}  // namespace graphstep
