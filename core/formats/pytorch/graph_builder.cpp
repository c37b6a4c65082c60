#include "core/formats/pytorch/graph_builder.h"

#include "core/base/limits.h"
#include "core/formats/dialects.h"

#include <ranges>

namespace graphstep::pytorch {

GraphBuilder::GraphBuilder() {
    m_graph.dialect = "pytorch";
}

std::string GraphBuilder::freeName(const std::string& wanted) {
    std::string name = wanted;
    while (m_taken.contains(name) || m_reserved.contains(name)) name = fmt::format("{}_{}", name, m_graph.valueCount());
    return name;
}

ValueId GraphBuilder::addValue(const std::string& name, TensorMeta meta, Value::Kind kind) {
    requireAtMost(m_graph.valueCount(), "tensors", 4 * maxNodes);
    const std::string own = m_taken.contains(name) ? freeName(name) : name;
    m_taken.insert(own);
    const ValueId id = m_graph.addValue({.name = own, .kind = kind, .stored = meta.fact});
    m_metas.push_back(std::move(meta));
    return id;
}

ValueId GraphBuilder::addConstant(const std::string& name, const Tensor& tensor) {
    TensorMeta meta;
    meta.fact = Fact::of(tensor.dtype(), tensor.extents());
    const ValueId id = addValue(freeName(name), std::move(meta), Value::Kind::Weight);
    m_graph.value(id).weight = Weight::holding(tensor);
    return id;
}

void GraphBuilder::rename(ValueId value, const std::string& name) {
    m_taken.erase(m_graph.value(value).name);
    m_graph.value(value).name = *m_taken.insert(m_taken.contains(name) ? freeName(name) : name).first;
}

NodeId GraphBuilder::addNode(Node node) {
    requireAtMost(m_graph.nodeCount(), "nodes", maxNodes);
    node.scope = m_scope;
    return m_graph.addNode(std::move(node));
}

void GraphBuilder::setContext(Strings scope, Metadata metadata) {
    m_scope = std::move(scope);
    m_metadata = std::move(metadata);
}

ValueId GraphBuilder::imply(const std::string& type, std::vector<ValueId> inputs, std::vector<Attribute> attributes,
                            const std::string& name, TensorMeta result, std::string_view reason) {
    Source source{
        .dialect = m_graph.dialect, .type = type, .attributes = std::move(attributes), .metadata = m_metadata};
    source.metadata.emplace_back("added because", reason);
    const ValueId output = addValue(freeName(name), std::move(result));
    m_implied.push_back(addNode({.name = m_graph.value(output).name,
                                 .inputs = std::move(inputs),
                                 .outputs = {output},
                                 .source = std::make_shared<const Source>(std::move(source))}));
    return output;
}

ValueId GraphBuilder::repeat(NodeId node, ValueId input, int index, const std::string& name, TensorMeta result,
                             std::string_view reason) {
    Node again = m_graph.node(node);
    Source source = *again.source;
    source.metadata.emplace_back("added because", reason);
    again.source = std::make_shared<const Source>(std::move(source));
    again.inputs.front() = input;
    for (int place = 0; place < again.outputs.size(); ++place)
        again.outputs[place] =
            place == index ? addValue(freeName(name), result) : addValue(freeName(name + "_unused"), {});
    const ValueId output = again.outputs.at(index);
    again.name = m_graph.value(output).name;
    m_implied.push_back(addNode(std::move(again)));
    return output;
}

void GraphBuilder::dropUnreadImpliedNodes() {
    std::vector<int> readers(m_graph.valueCount());
    for (const ValueId id : m_graph.outputs) ++readers[id.index()];
    for (const NodeId id : m_graph.nodes())
        for (const ValueId input : m_graph.node(id).inputs)
            if (input) ++readers[input.index()];
    for (const NodeId id : std::views::reverse(m_implied)) {
        Node& node = m_graph.node(id);
        node.removed = std::ranges::all_of(node.outputs, [&](ValueId output) { return readers[output.index()] == 0; });
        if (!node.removed) continue;
        for (const ValueId output : node.outputs) m_graph.value(output).removed = true;
        for (const ValueId input : node.inputs)
            if (input && --readers[input.index()] == 0 && m_graph.value(input).kind == Value::Kind::Weight)
                m_graph.value(input).removed = true;
    }
}

Graph GraphBuilder::finish(const Dialect* rules) {
    dropUnreadImpliedNodes();
    bindGraph(m_graph, rules);
    return std::move(m_graph);
}

}  // namespace graphstep::pytorch
