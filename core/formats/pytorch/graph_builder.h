#pragma once

#include "core/formats/pytorch/tensor_meta.h"
#include "core/ir/graph.h"

#include <unordered_set>

namespace graphstep::pytorch {

/// Collects the nodes of one graph: those of the file, and those that say what PyTorch does implicitly.
class GraphBuilder {
public:
    GraphBuilder();

    Graph& graph() { return m_graph; }
    /// Valid until a value is added.
    const TensorMeta& meta(ValueId value) const { return m_metas[value.index()]; }
    DType dtype(ValueId value) const { return meta(value).fact.dtype; }

    /// Keeps added values from taking a name that the file uses further on.
    void reserveName(const std::string& name) { m_reserved.insert(name); }
    /// Under `name` if the graph does not have it yet.
    ValueId addValue(const std::string& name, TensorMeta meta, Value::Kind kind = Value::Kind::Computed);
    ValueId addConstant(const std::string& name, const Tensor& tensor);
    void rename(ValueId value, const std::string& name);
    NodeId addNode(Node node);

    /// Nodes that are added from now on belong to this one's module and source line.
    void setContext(Strings scope, Metadata metadata);
    /// A node that the file does not have, with `reason` in its metadata. It is dropped if nothing comes to read it.
    ValueId imply(const std::string& type, std::vector<ValueId> inputs, std::vector<Attribute> attributes,
                  const std::string& name, TensorMeta result, std::string_view reason);
    /// A node of the file once more, on another first input. Gives the output at `index`.
    ValueId repeat(NodeId node, ValueId input, int index, const std::string& name, TensorMeta result,
                   std::string_view reason);

    Graph finish(const Dialect* rules);

private:
    std::string freeName(const std::string& wanted);
    void dropUnreadImpliedNodes();

    Graph m_graph;
    std::vector<TensorMeta> m_metas;
    std::unordered_set<std::string> m_reserved;
    std::unordered_set<std::string> m_taken;
    std::vector<NodeId> m_implied;
    Strings m_scope;
    Metadata m_metadata;
};

}  // namespace graphstep::pytorch
