#include "core/formats/tensorflow/graph_writer.h"

#include "core/formats/tensorflow/dialect.h"
#include "core/formats/tensorflow/export_facts.h"
#include "core/formats/tensorflow/graph_reader.h"
#include "core/formats/tensorflow/notes.h"
#include "core/formats/tensorflow/schema.h"
#include "core/formats/tensorflow/values.h"

#include <unordered_set>

namespace graphstep::tensorflow {
namespace {

std::string_view withoutFirstIndex(std::string_view input) {
    return input.ends_with(":0") && input.find(':') == input.size() - 2 ? input.substr(0, input.size() - 2) : input;
}

/// Whether the node's record still says all this.
bool recordHolds(const Source& source, std::string_view name, const Strings& inputs) {
    const auto isCopy = [](const Attribute& attribute) { return !attribute.record.bytes.empty(); };
    if (source.record.bytes.empty() || !std::ranges::all_of(source.attributes, isCopy)) return false;
    std::vector<std::string_view> recorded;
    std::size_t attributes = 0;
    for (const wire::Field& field : wire::Fields(source.record.text())) {
        if (field.number == node_field::Name && field.bytes() != name) return false;
        if (field.number == node_field::Type && field.bytes() != source.type) return false;
        if (field.number == node_field::Input) recorded.push_back(withoutFirstIndex(field.bytes()));
        if (field.number == node_field::Attribute) ++attributes;
    }
    return attributes == source.attributes.size() && std::ranges::equal(recorded, inputs);
}

/// Leaves alone a type that means the same, such as a quantized one, and a handle's, which facts do not describe.
void setTypeAttribute(Source& source, const std::string& name, DType dtype) {
    const AttributeValue* declared = source.find(name);
    const bool isSpecial = declared && std::holds_alternative<std::string>(*declared) && codeOfType(*declared);
    if (dtype != DType::Unknown && !isSpecial) source.set(name, dtype);
}

std::string resultName(std::size_t index) {
    return fmt::format("result_{}", index);
}

class NodeDefWriter {
public:
    NodeDefWriter(Writing& writing, const Graph& graph, bool isFunction)
        : m_writing(writing), m_graph(graph), m_isFunction(isFunction), m_topology(graph), m_names(graph),
          m_types(typesInFile(graph, m_topology)), m_anchors(loopAnchors(graph, m_topology)),
          m_written(graph.valueCount()) {
        for (const ValueId id : graph.inputs) m_inputNames.insert(m_names.tensors[id.index()]);
        m_nodeNames.insert(m_names.nodes.begin(), m_names.nodes.end());
    }

    wire::Message writeGraph() {
        for (const ValueId id : m_graph.inputs) blamed("input", m_graph.value(id).name, [&] { addPlaceholder(id); });
        addNodes();
        for (const auto* ends : {&m_graph.inputs, &m_graph.outputs})
            for (const ValueId id : *ends)
                if (const std::string& name = m_names.tensors[id.index()]; name != m_graph.value(id).name)
                    m_writing.renamed.push_back(fmt::format("'{}' is named '{}'", m_graph.value(id).name, name));
        if (const wire::Message notes = notesMessage(m_graph, m_names.tensors); notes.size() > 0)
            m_message.message(notesField, notes);
        return m_message;
    }

    /// Adds the function to the library, unless the same is there already. Gives its name.
    std::string writeFunction() {
        if (!m_graph.captures.empty())
            throw Error("a function cannot read '{}' from outside", m_graph.value(m_graph.captures[0]).name);
        wire::Message signature;
        for (const ValueId id : m_graph.inputs)
            signature.message(signature_field::Input, argumentMessage(m_names.tensors[id.index()], id));
        addNodes();
        for (std::size_t index = 0; index < m_graph.outputs.size(); ++index) {
            signature.message(signature_field::Output, argumentMessage(resultName(index), m_graph.outputs[index]));
            addPair(function_field::Result, resultName(index), referenceTo(m_graph.outputs[index]));
        }
        // Without the operators' definitions we cannot tell, and TensorFlow is only more careful with a stateful one.
        signature.integer(signature_field::Stateful, 1);
        for (const NodeId id : m_graph.nodes()) {
            for (const auto& [key, result] : m_graph.node(id).source->metadata) {
                if (key != controlResultKey) continue;
                signature.bytes(signature_field::ControlOutput, result);
                addPair(function_field::ControlResult, result, m_names.nodes[id.index()]);
            }
        }
        std::string& name = m_writing.nameOfDefinition[m_graph.name + signature.text() + m_message.text()];
        if (!name.empty()) return name;
        const std::string stem = name = m_graph.name.empty() ? "function" : m_graph.name;
        for (int serial = 2; !m_writing.functionNames.insert(name).second; ++serial)
            name = fmt::format("{}_{}", stem, serial);
        m_writing.newFunctions.message(
            library_field::Function,
            wire::Message()
                .message(function_field::Signature, signature.bytes(signature_field::Name, name))
                .join(m_message));
        return name;
    }

private:
    template <class Action>
    static void blamed(std::string_view kind, const std::string& name, const Action& action) {
        try {
            action();
        } catch (const Error& error) {
            throw Error("the {} '{}': {}", kind, name, error.what());
        }
    }

    void addPair(std::uint32_t field, std::string_view key, std::string_view value) {
        m_message.message(field, wire::Message().bytes(entry_field::Key, key).bytes(entry_field::Value, value));
    }

    wire::Message argumentMessage(const std::string& name, ValueId id) const {
        const Value& value = m_graph.value(id);
        const AttributeValue* declared = value.source ? value.source->find("dtype") : nullptr;
        const auto code = codeOfType(declared ? *declared : AttributeValue(m_types[id.index()]));
        if (!code) throw Error("a function must declare the element type of '{}', which is not known", value.name);
        return wire::Message().bytes(argument_field::Name, name).integer(argument_field::Type, *code);
    }

    std::string referenceTo(ValueId id) const {
        const Value& value = m_graph.value(id);
        if (!m_isFunction || value.kind == Value::Kind::Input) return m_names.tensors[id.index()];
        if (value.kind == Value::Kind::Weight) return m_names.tensors[id.index()] + ":output:0";
        if (!value.producer) return value.name;
        const Node& producer = m_graph.node(value.producer);
        const std::string& name = m_names.nodes[value.producer.index()];
        if (producer.source->body)
            return fmt::format("{}:{}:0", name,
                               resultName(std::ranges::find(producer.outputs, id) - producer.outputs.begin()));
        if (std::ranges::count(value.name, ':') != 2)
            throw Error("in a function, '{}' needs a name of the form node:port:index", value.name);
        return name + value.name.substr(value.name.find(':'));
    }

    std::string functionName(const GraphPtr& graph) {
        const auto file = m_writing.original.bytes;
        const std::byte* record = graph->record.bytes.data();
        if (!file.empty() && std::less_equal()(file.data(), record) && std::less()(record, file.data() + file.size()))
            return graph->name;
        if (!m_writing.nameOfGraph.contains(graph.get()))
            m_writing.nameOfGraph.emplace(graph.get(), NodeDefWriter(m_writing, *graph, true).writeFunction());
        return m_writing.nameOfGraph[graph.get()];
    }

    wire::Message attributeMessage(const Attribute& attribute, const Source& source) {
        wire::Message message;
        if (const auto* region = std::get_if<Region>(&attribute.value))
            return message.message(value_field::Function,
                                   wire::Message().bytes(reference_field::Name, functionName(region->graph)));
        const auto* weight = std::get_if<WeightPtr>(&attribute.value);
        if (!weight) return valueMessage(attribute.value);
        const AttributeValue* declared = source.find("dtype");
        const DType dtype = source.type == "Const" && declared ? elementType(declared) : (*weight)->dtype;
        const auto code = codeOfType(elementType(declared) == dtype && declared ? *declared : AttributeValue(dtype));
        if (!code) throw Error("TensorFlow has no {}", nameOf(dtype));
        if (!(*weight)->available()) throw Error("its data is missing: {}", (*weight)->missing);
        return m_writing.preview
                   ? message
                   : message.message(value_field::Tensor, tensorMessage((*weight)->load().cast(dtype), *code));
    }

    /// A function of another file has to be written, and may get another name here.
    bool canCopy(const Attribute& attribute) {
        const auto* region = std::get_if<Region>(&attribute.value);
        if (region) functionName(region->graph);
        return !attribute.record.bytes.empty() && !(region && m_writing.nameOfGraph.contains(region->graph.get()));
    }

    void addNodeDef(const std::string& name, const Source& source, const Strings& inputs) {
        const std::uint32_t field =
            m_isFunction ? std::uint32_t{function_field::Node} : std::uint32_t{graph_field::Node};
        if (!m_isFunction && recordHolds(source, name, inputs) &&
            std::ranges::all_of(source.attributes, [&](const Attribute& attribute) { return canCopy(attribute); })) {
            m_message.bytes(field, source.record);
            return;
        }
        wire::Message node;
        node.bytes(node_field::Name, name).bytes(node_field::Type, source.type);
        for (const std::string& input : inputs) node.bytes(node_field::Input, input);
        for (const auto& [key, text] : source.metadata)
            if (key == "device") node.bytes(node_field::Device, text);
        for (const Attribute& attribute : source.attributes) {
            if (attribute.value.index() == 0 && attribute.record.bytes.empty()) continue;
            wire::Message pair;
            pair.bytes(entry_field::Key, attribute.name);
            if (canCopy(attribute))
                pair.bytes(entry_field::Value, attribute.record);
            else
                pair.message(entry_field::Value, attributeMessage(attribute, source));
            node.message(node_field::Attribute, pair);
        }
        node.copyExcept(source.record, {node_field::Name, node_field::Type, node_field::Input, node_field::Device,
                                        node_field::Attribute});
        m_message.message(field, node);
    }

    /// What a node remembers of the graph around it must not contradict the graph as it is now.
    void refreshAnnotations(Source& source, const std::vector<ValueId>& outputs) const {
        if (const auto* old = std::get_if<Strings>(source.find("_output_shapes"))) {
            Strings shapes = *old;
            for (std::size_t index = 0; index < std::min(shapes.size(), outputs.size()); ++index) {
                const Value* value = outputs[index] ? &m_graph.value(outputs[index]) : nullptr;
                // A list or an array is a scalar handle to TensorFlow.
                if (value && !value->stored.sequence && (value->stored.shape || !value->source))
                    shapes[index] = textOfShape(value->stored.shape);
            }
            source.set("_output_shapes", shapes);
        }
        if (const auto* old = std::get_if<Strings>(source.find("_class"))) {
            constexpr std::string_view prefix = "loc:@";
            Strings neighbours = *old;
            std::erase_if(neighbours, [&](const std::string& entry) {
                const std::string name = entry.substr(std::min(entry.size(), prefix.size()));
                return entry.starts_with(prefix) && !m_nodeNames.contains(name) && !m_inputNames.contains(name);
            });
            neighbours.empty() ? source.erase("_class") : source.set("_class", neighbours);
        }
    }

    void addPlaceholder(ValueId id) {
        const Value& value = m_graph.value(id);
        const bool wasOne =
            value.source && value.source->dialect == "tensorflow" && value.source->type.starts_with("Placeholder");
        Source source = wasOne ? *value.source : Source{.dialect = "tensorflow", .type = "Placeholder"};
        if (value.stored.sequence) throw Error("a Placeholder cannot hold a list of tensors");
        setTypeAttribute(source, "dtype", m_types[id.index()]);
        // A quantized type is known only from the nodes that read the tensor.
        for (const Use& use : wasOne ? std::span<const Use>() : m_topology.uses(id))
            if (const AttributeValue* declared =
                    m_graph.node(use.node).source->find(typeAttributeAt(m_graph.node(use.node), use.input)))
                if (std::holds_alternative<std::string>(*declared) && elementType(declared) == m_types[id.index()])
                    source.set("dtype", *declared);
        if (!source.find("dtype")) throw Error("a Placeholder needs an element type, and this one's is not known");
        if (value.stored.shape) source.set("shape", textOfShape(value.stored.shape));
        refreshAnnotations(source, {id});
        addNodeDef(m_names.tensors[id.index()], source, {});
    }

    static std::string typeAttributeAt(const Node& node, int position) {
        const PortSpec* port =
            node.meaning.signature ? node.meaning.signature->inputs.at(position, node.portCount()) : nullptr;
        return std::string(port ? typeAttributeOf(*port) : "");
    }

    void addWeightOnce(ValueId id) {
        const Value& value = m_graph.value(id);
        if (value.kind != Value::Kind::Weight || m_written[id.index()]) return;
        m_written[id.index()] = true;
        blamed("weight", value.name, [&] {
            if (!value.weight) throw Error("it has no data");
            Source source{.dialect = "tensorflow", .type = "Const"};
            source.set("dtype", m_types[id.index()]);
            source.set("value", value.weight);
            const NodeId anchor = m_anchors[id.index()];
            addNodeDef(m_names.tensors[id.index()], source,
                       anchor ? Strings{"^" + m_names.nodes[anchor.index()]} : Strings());
        });
    }

    void setTypeAttributes(const Node& node, Source& source) const {
        if (const auto* weight = std::get_if<WeightPtr>(source.find("value")); weight && source.type == "Const")
            setTypeAttribute(source, "dtype", (*weight)->dtype);
        // Backwards, so that of the ports that share an attribute the first decides.
        for (int position = node.portCount() - 1; position >= 0; --position) {
            const std::string name = typeAttributeAt(node, position);
            const ValueId input = node.inputs[position];
            // Where a file leaves an attribute out, its default was right for the file's own inputs.
            const bool isNew = source.record.bytes.empty() || m_graph.value(input).kind == Value::Kind::Weight;
            if (!name.empty() && (source.find(name) || isNew)) setTypeAttribute(source, name, m_types[input.index()]);
        }
    }

    Strings inputsOf(const Node& node) {
        Strings inputs;
        for (int position = 0; position < node.portCount(); ++position) {
            if (!node.inputs[position])
                throw Error("TensorFlow cannot leave out its input '{}'", node.inputName(position));
            inputs.push_back(referenceTo(node.inputs[position]));
        }
        for (const NodeId earlier : node.controlInputs)
            if (!m_graph.node(earlier).removed) inputs.push_back("^" + m_names.nodes[earlier.index()]);
        // A Placeholder is no node to us, so only the record knows of a wait for one.
        for (const wire::Field& field : wire::Fields(node.source->record.text()))
            if (field.number == node_field::Input && field.bytes().starts_with('^') &&
                m_inputNames.contains(std::string(field.bytes().substr(1))))
                inputs.emplace_back(field.bytes());
        return inputs;
    }

    void addNode(NodeId id) {
        const Node& node = m_graph.node(id);
        if (node.transform && node.source->dialect != "tensorflow")
            throw Error("TensorFlow cannot express the change {}", node.transform->text());
        if (node.source->dialect != "tensorflow" || !node.source->domain.empty() || node.source->wrapping)
            throw Error("TensorFlow cannot express the {} operator {}", node.source->dialect,
                        node.source->qualifiedType());
        const Strings inputs = inputsOf(node);
        Source source = *node.source;
        if (source.body) source.type = functionName(source.body->graph);
        setTypeAttributes(node, source);
        refreshAnnotations(source, node.outputs);
        addNodeDef(m_names.nodes[id.index()], source, inputs);
    }

    void addNodes() {
        for (const NodeId id : m_topology.order()) {
            m_writing.progress.checkpoint();
            for (const ValueId input : m_graph.node(id).inputs)
                if (input) addWeightOnce(input);
            blamed("node", m_graph.node(id).label(), [&] { addNode(id); });
        }
        for (const ValueId id : m_graph.values()) addWeightOnce(id);
    }

    Writing& m_writing;
    const Graph& m_graph;
    bool m_isFunction;
    Topology m_topology;
    FileNames m_names;
    std::vector<DType> m_types;
    std::vector<NodeId> m_anchors;
    std::vector<bool> m_written;  ///< Of weights, by value index.
    std::unordered_set<std::string> m_inputNames;
    std::unordered_set<std::string> m_nodeNames;
    wire::Message m_message;
};

}  // namespace

wire::Message writeMainGraph(Writing& writing, const Graph& graph) {
    return NodeDefWriter(writing, graph, false).writeGraph();
}

}  // namespace graphstep::tensorflow
