#include "core/formats/onnx/graph_writer.h"

#include "core/formats/dialects.h"
#include "core/formats/onnx/attributes.h"
#include "core/formats/onnx/dialect.h"
#include "core/formats/onnx/value_writer.h"
#include "core/ir/error.h"
#include "core/ir/topology.h"

#include <unordered_set>

namespace graphstep::onnx {
namespace {

/// The change, if the node is a transform in another dialect's spelling.
std::optional<LayoutChange> foreignTransform(const Node& node) {
    const Source& source = *node.source;
    if (source.dialect == "onnx" || node.inputs.size() != 1 || node.outputs.size() != 1) return std::nullopt;
    if (!node.inputs[0] || !node.outputs[0]) return std::nullopt;
    if (source.type != "__layout_transform__" || !source.find("src_layout") || !source.find("dst_layout"))
        return node.transform;
    return LayoutChange{Layout(toText(*source.find("src_layout"))), Layout(toText(*source.find("dst_layout")))};
}

bool isStandard(const Source& source) {
    return source.body || source.domain.starts_with("ai.onnx.") ||
           (source.domain.empty() && !onnxDialect().bindingsOf(source.type).empty());
}

std::vector<bool> presenceOf(std::span<const ValueId> ports) {
    std::vector<bool> present;
    for (const ValueId port : ports) present.push_back(static_cast<bool>(port));
    return present;
}

class GraphWriter {
public:
    /// `captured` has the enclosing graph's name for each of this one's captures.
    GraphWriter(Writing& writing, const Graph& graph, const GraphWriter* parent = nullptr, const Strings& captured = {})
        : m_writing(writing), m_graph(graph), m_parent(parent), m_names(graph.valueCount()) {
        for (std::size_t index = 0; index < captured.size(); ++index)
            m_names[graph.captures[index].index()] = captured[index];
        nameValues();
    }

    const Strings& names() const { return m_names; }

    wire::Message writeGraph() {
        wire::Message values;
        writeValues(m_writing, m_graph, m_names, m_parent != nullptr, values);
        wire::Message message;
        writeNodes(message, graph_field::Node);
        return message.join(values);
    }

private:
    void nameValues() {
        // The names that a caller sees are settled first, then all that need no change.
        std::vector<ValueId> order = m_graph.inputs;
        order.insert(order.end(), m_graph.outputs.begin(), m_graph.outputs.end());
        std::ranges::copy(m_graph.values(), std::back_inserter(order));
        for (const bool renaming : {false, true})
            for (const ValueId id : order) {
                const std::string& wanted = m_graph.value(id).name;
                std::string& name = m_names[id.index()];
                if (!name.empty()) continue;
                if (!m_writing.changed)
                    name = wanted;
                else if (renaming || (!wanted.empty() && !isTaken(wanted)))
                    name = freshName(wanted.empty() ? "value" : wanted);
            }
    }

    bool isTaken(const std::string& name) const {
        return m_taken.contains(name) || (m_parent && m_parent->isTaken(name));
    }

    std::string freshName(const std::string& wanted) {
        std::string name = wanted;
        while (isTaken(name)) name = fmt::format("{}_{}", wanted, ++m_renamed + 1);
        return *m_taken.insert(name).first;
    }

    std::string_view nameOf(ValueId id) const { return id ? std::string_view(m_names[id.index()]) : ""; }

    void writeNodes(wire::Message& message, std::uint32_t number) {
        const std::vector<NodeId> order = m_writing.changed ? Topology(m_graph).order() : m_graph.nodes();
        for (std::size_t index = 0; index < order.size(); ++index) {
            if (!m_parent) m_writing.progress.advance(index, order.size());
            const Node& node = m_graph.node(order[index]);
            try {
                for (const wire::Message& written : spell(node)) message.message(number, written);
            } catch (const Error& error) {
                throw Error("the node '{}': {}", node.label(), error.what());
            }
        }
    }

    std::vector<wire::Message> spell(const Node& node) {
        if (!node.controlInputs.empty())
            throw Error("ONNX has no control dependencies; export to .graph.json to keep them");
        // A function or a wrapper is taken to hold standard operators.
        if (node.source->domain.empty() || node.source->body || node.source->wrapping)
            m_writing.usesDefaultDomain = true;
        if (const auto change = foreignTransform(node))
            return layoutChangeNodes(*change, m_names[node.inputs[0].index()], m_names[node.outputs[0].index()],
                                     m_writing.opsets.at(""), [&](const std::string& name) { return freshName(name); });
        if (node.source->dialect != "onnx")
            throw Error("{}.{} is not an ONNX operator; export to .graph.json instead", node.source->dialect,
                        node.source->type);
        return {writeNode(node)};
    }

    /// A file has one version of each domain, but a graph that was joined from two may not.
    void settleVersion(const Node& node) {
        const Source& source = *node.source;
        const int version = m_writing.opsets.emplace(source.domain, std::max(1, source.version)).first->second;
        if (source.version == version || source.version == 0 || source.body) return;
        Node moved = node;
        auto versioned = std::make_shared<Source>(source);
        versioned->version = version;
        moved.source = versioned;
        const auto constants = constantInputs(m_graph, node);
        if (bindingOf(moved, constants) != bindingOf(node, constants))
            throw Error("{} of opset {} means something else in this model's opset {}; export to .graph.json instead",
                        source.qualifiedType(), source.version, version);
    }

    wire::Message writeNode(const Node& node) {
        const Source& source = *node.source;
        const std::string_view record = source.record.text();
        const auto ports = std::span(node.inputs).first(node.portCount());
        settleVersion(node);
        if (!isStandard(source)) m_writing.nonStandardOperators.insert(source.qualifiedType());
        if (source.type.starts_with("Optional")) m_writing.needs.optionals = true;

        wire::Message message;
        for (const ValueId input : ports)
            if (input || !source.wrapping) message.bytes(node_field::Input, nameOf(input));
        for (const ValueId output : node.outputs)
            if (output || !source.wrapping) message.bytes(node_field::Output, nameOf(output));

        std::string domain = source.domain;
        std::string type = source.type;
        if (source.wrapping) {
            ++m_writing.wrappedNodes;
            domain = wrapperDomain;
            type = m_writing.changed ? wrapperFor(source, {presenceOf(ports), presenceOf(node.outputs)})
                                     : wire::bytesAt(record, node_field::Type);
        } else if (source.body) {
            type = functionFor(source);
        }
        std::string name = node.name;
        while (m_writing.changed && !name.empty() && !m_nodeNames.insert(name).second)
            name = fmt::format("{}_{}", node.name, ++m_renamed + 1);
        if (!name.empty() || hasField(record, node_field::Name)) message.bytes(node_field::Name, name);
        message.bytes(node_field::Type, type);
        addAttributes(message, node);
        const bool sameDomain = plainDomain(wire::bytesAt(record, node_field::Domain)) == domain;
        if (!sameDomain) message.bytes(node_field::Domain, domain);
        if (record.empty()) addMetadata(message, source);
        const bool keepsOverload =
            wire::bytesAt(record, node_field::Type) == type && (!source.body || isOriginal(*source.body->graph));
        return message.copyExcept(source.record,
                                  {node_field::Input, node_field::Output, node_field::Name, node_field::Type,
                                   node_field::Attribute, sameDomain ? 0U : +node_field::Domain,
                                   keepsOverload ? 0U : +node_field::Overload});
    }

    void addAttributes(wire::Message& message, const Node& node) {
        for (const Attribute& attribute : node.source->attributes) {
            if (attribute.value.index() == 0 && attribute.record.bytes.empty()) continue;
            try {
                message.message(node_field::Attribute, writeAttribute(node, attribute));
            } catch (const Error& error) {
                throw Error("the attribute '{}': {}", attribute.name, error.what());
            }
        }
    }

    void addMetadata(wire::Message& message, const Source& source) const {
        constexpr int firstIrWithNodeMetadata = 10;
        for (const auto& [key, text] : source.metadata)
            if (key == "doc")
                message.bytes(node_field::Doc, text);
            else if (m_writing.irVersion >= firstIrWithNodeMetadata)
                message.message(node_field::Metadata, keyValueEntry(key, text));
    }

    wire::Message writeAttribute(const Node& node, const Attribute& attribute) {
        using enum AttributeKind;
        const std::string_view record = attribute.record.text();
        AttributeKind kind = kindOf(*node.source, attribute);
        if (record.empty() && kind != Graph && kind != Tensor)
            return plainAttribute(attribute.name, attribute.value, kind);

        wire::Message message;
        std::string_view name = attribute.name;
        if (const auto* region = std::get_if<Region>(&attribute.value)) {
            graphstep::Strings captured;
            for (const int capture : region->captures)
                captured.emplace_back(nameOf(node.inputs.at(node.portCount() + capture)));
            message.message(attribute_field::Graph,
                            GraphWriter(m_writing, *region->graph, this, captured).writeGraph());
        } else if (kind == Tensor || kind == SparseTensor) {
            const auto* held = std::get_if<WeightPtr>(&attribute.value);
            const WeightPtr weight = held ? *held : Weight::holding(toTensor(attribute.value));
            kind = m_writing.tensors.staysSparse(*weight) ? SparseTensor : Tensor;
            if (kind == Tensor && name == "sparse_value" && node.source->type == "Constant") name = "value";
            message.message(kind == Tensor ? attribute_field::Tensor : attribute_field::SparseTensor,
                            m_writing.tensors.write(*weight));
        }
        const bool rewritten = message.size() > 0;
        wire::Message whole;
        whole.bytes(attribute_field::Name, name).join(message);
        whole.copyExcept(attribute.record,
                         {attribute_field::Name, attribute_field::Kind, rewritten ? +attribute_field::Graph : 0U,
                          rewritten ? +attribute_field::Tensor : 0U, rewritten ? +attribute_field::SparseTensor : 0U});
        if (m_writing.changed || wire::integerAt(record, attribute_field::Kind) != 0)
            whole.integer(attribute_field::Kind, static_cast<int>(kind));
        return whole;
    }

    std::string freshFunctionName(std::string_view domain, const std::string& wanted) {
        m_writing.needs.functions = true;
        m_writing.opsets.emplace(domain, 1);
        std::string name = wanted;
        for (int suffix = 2; !m_writing.takenFunctionNames.insert(fmt::format("{}:{}", domain, name)).second; ++suffix)
            name = fmt::format("{}_{}", wanted, suffix);
        return name;
    }

    std::string wrapperFor(Source source, const PresentPorts& ports) {
        std::erase_if(source.attributes, [](const Attribute& attribute) { return attribute.value.index() == 0; });
        std::string& name = m_writing.wrapperNames[wrapperFunction("", source, ports, m_writing.opsets)];
        if (!name.empty()) return name;
        name = freshFunctionName(wrapperDomain, fmt::format("{}_{}", source.type, source.wrapping->change.to.text()));
        const auto function = SharedBytes::holding(wrapperFunction(name, source, ports, m_writing.opsets));
        m_writing.newFunctions.push_back(wire::Message().copyExcept(function, {}));
        return name;
    }

    bool isOriginal(const Graph& body) const {
        return !body.record.bytes.empty() && body.record.owner == m_writing.original.owner;
    }

    void noteOriginalFunction(const Graph& body) {
        if (!m_writing.bodyNames.emplace(&body, "").second) return;
        m_writing.calledFunctions.insert(body.record.text().data());
        const auto note = [&](const WeightPtr& weight) {
            if (weight) m_writing.functionWeights.emplace(weight->record.text().data(), weight);
        };
        for (const ValueId id : body.values()) note(body.value(id).weight);
        for (const NodeId id : body.nodes()) {
            const Source& source = *body.node(id).source;
            for (const auto& [name, region] : source.regions()) noteOriginalFunction(*region.graph);
            for (const Attribute& attribute : source.attributes)
                if (const auto* weight = std::get_if<WeightPtr>(&attribute.value)) note(*weight);
        }
    }

    /// A body that is not the original's becomes a function of its own, with the call's attributes already filled in.
    std::string functionFor(const Source& call) {
        const Graph& body = *call.body->graph;
        if (isOriginal(body)) {
            noteOriginalFunction(body);
            return call.type;
        }
        if (const auto found = m_writing.bodyNames.find(&body); found != m_writing.bodyNames.end())
            return found->second;
        if (!body.captures.empty())
            throw Error("its function reads '{}' from outside, which ONNX forbids", body.value(body.captures[0]).name);
        std::string name = m_writing.bodyNames[&body] = freshFunctionName(call.domain, call.type);

        GraphWriter writer(m_writing, body);
        wire::Message function;
        function.bytes(function_field::Name, name).bytes(function_field::Domain, call.domain);
        for (const ValueId id : body.inputs) function.bytes(function_field::Input, writer.nameOf(id));
        for (const ValueId id : body.outputs) function.bytes(function_field::Output, writer.nameOf(id));
        for (const Attribute& attribute : call.attributes) function.bytes(function_field::Attribute, attribute.name);
        for (const ValueId id : body.values())
            if (body.value(id).kind == Value::Kind::Weight)
                function.message(function_field::Node, writer.writeNode(constantNodeOf(body, id)));
        writer.writeNodes(function, function_field::Node);
        for (const auto& [domain, version] : m_writing.opsets)
            function.message(function_field::Opset, opsetEntry(domain, version));
        m_writing.newFunctions.push_back(std::move(function));
        return name;
    }

    /// A function has no initializers.
    static Node constantNodeOf(const Graph& body, ValueId id) {
        if (!body.value(id).weight) throw Error("the weight '{}' has no data", body.value(id).name);
        Source source{.dialect = "onnx", .type = "Constant", .attributes = {{"value", body.value(id).weight}}};
        return {.outputs = {id}, .source = std::make_shared<const Source>(std::move(source))};
    }

    Writing& m_writing;
    const Graph& m_graph;
    const GraphWriter* m_parent;
    Strings m_names;
    std::unordered_set<std::string> m_taken;
    std::unordered_set<std::string> m_nodeNames;
    int m_renamed = 0;
};

}  // namespace

wire::Message writeMainGraph(Writing& writing, const Graph& graph) {
    GraphWriter writer(writing, graph);
    writing.layouts = storedLayoutsText(graph, writer.names());
    wire::Message message = writer.writeGraph();
    // A model of ai.onnx.ml operators alone is read with our newest opset, which a runtime may not have yet.
    if (!writing.usesDefaultDomain && writing.opsets.size() > 1) writing.opsets.erase("");
    return message;
}

}  // namespace graphstep::onnx
