#include "core/formats/tensorflow/graph_reader.h"

#include "core/base/limits.h"
#include "core/formats/dialects.h"
#include "core/formats/tensorflow/dialect.h"
#include "core/formats/tensorflow/schema.h"
#include "core/formats/tensorflow/values.h"

#include <charconv>
#include <unordered_map>

namespace graphstep::tensorflow {
namespace {

/// The records of the attributes that a function is called with, by name.
using FunctionSettings = std::map<std::string_view, std::string_view>;

constexpr std::int64_t mostOutputsOfOneNode = maxPorts;
/// Up to this producer, a Placeholder's empty shape stands for an unknown one.
constexpr std::int64_t lastProducerWithoutScalars = 21;

/// An input as a node spells it: "node" or "node:1", and in a function "argument" or "node:port:0".
struct TensorReference {
    explicit TensorReference(std::string_view text) : node(text.substr(0, text.find(':'))) {
        if (node.size() == text.size()) return;
        text.remove_prefix(node.size() + 1);
        const std::string_view last = text.substr(text.rfind(':') + 1);
        const auto [end, status] = std::from_chars(last.begin(), last.end(), index);
        const bool numbered = status == std::errc() && end == last.end();
        port = !numbered ? text : text.substr(0, std::max(text.size(), last.size() + 1) - last.size() - 1);
        if (!numbered) index = 0;
    }

    std::string_view node;
    std::string_view port;
    std::int64_t index = 0;
};

/// A node, or an input, whose ports are not connected yet.
struct NodeDefEntry {
    Node node;
    std::vector<std::string_view> inputs;
    const Signature* signature = nullptr;
    /// Numbers the results of a call of a function. For an unknown operator, the ports that were asked for.
    std::map<std::string, std::int64_t> ports;
    std::int64_t outputCount = 0;
    std::int64_t mostOutputs = mostOutputsOfOneNode;
    bool isInput = false;
    NodeId id;
};

std::int64_t lengthOfList(const AttributeValue* list) {
    const auto* texts = list ? std::get_if<Strings>(list) : nullptr;
    return texts ? std::ssize(*texts) : 0;
}

class NodeDefReader {
public:
    NodeDefReader(ReadContext& reading, const FunctionSettings* settings, int depth)
        : m_reading(reading), m_settings(settings), m_depth(depth) {
        if (depth > maxNesting) throw Error("functions are nested more than {} deep", maxNesting);
        m_graph.dialect = "tensorflow";
    }

    Graph readGraph() {
        const std::string_view file = m_reading.file.text();
        std::size_t nodes = 0;
        for (const wire::Field& field : wire::Fields(file)) nodes += field.number == graph_field::Node ? 1 : 0;
        requireAtMost(nodes, "nodes", maxNodes);
        m_entries.reserve(nodes);
        m_graph.reserve(nodes, nodes);
        for (const wire::Field& field : wire::Fields(file)) {
            m_reading.progress.advance(field.whole.data() - file.data(), file.size());
            if (field.number == graph_field::Node) addEntry(field.bytes());
        }
        connect({});
        m_graph.outputs = unreadOutputs(m_graph);
        return std::move(m_graph);
    }

    Graph readFunction(std::string_view record) {
        std::map<std::string_view, std::string_view> results;
        std::vector<std::string_view> outputs;
        for (const wire::Field& field : wire::Fields(wire::bytesAt(record, function_field::Signature))) {
            if (field.number == signature_field::Name) m_graph.name = field.bytes();
            if (field.number == signature_field::Output) outputs.push_back(field.bytes());
            if (field.number == signature_field::Input) addArgument(field.bytes());
        }
        for (const wire::Field& field : wire::Fields(record)) {
            if (field.number == function_field::Node) addEntry(field.bytes());
            if (field.number == function_field::Result)
                results[wire::bytesAt(field.bytes(), entry_field::Key)] =
                    wire::bytesAt(field.bytes(), entry_field::Value);
        }
        for (const wire::Field& field : wire::Fields(record))
            if (field.number == function_field::ControlResult) noteControlResult(field.bytes());
        requireAtMost(outputs.size(), "results", maxPorts);
        std::vector<std::string_view> returned;
        returned.reserve(outputs.size());
        for (const std::string_view output : outputs)
            returned.push_back(results[wire::bytesAt(output, argument_field::Name)]);
        connect(returned);
        for (std::size_t index = 0; index < outputs.size(); ++index) {
            m_graph.outputs.push_back(valueAt(returned[index]));
            declareType(m_graph.value(m_graph.outputs.back()), typeOfArgument(outputs[index]));
        }
        m_graph.record = shared(record);
        return std::move(m_graph);
    }

private:
    SharedBytes shared(std::string_view part) const { return wire::within(m_reading.file, part); }

    void warn(std::string text) {
        constexpr std::size_t mostWarnings = 20;
        if (m_reading.warnings.size() < mostWarnings) m_reading.warnings.push_back(std::move(text));
    }

    /// `bytes` are those that are read once more.
    void countExpansion(std::size_t nodes, std::size_t bytes = 0) const {
        m_reading.expandedNodes += nodes;
        m_reading.expandedBytes += bytes;
        if (m_reading.expandedNodes > maxExpandedNodes)
            throw Error("its functions expand to more than {} nodes", maxExpandedNodes);
        if (const std::size_t limit = maxExpandedBytes(m_reading.file.bytes.size()); m_reading.expandedBytes > limit)
            throw Error("its functions expand to more than {} MiB", limit >> 20);
    }

    AttributeValue typeOfArgument(std::string_view argument) const {
        const auto setting = m_settings->find(wire::bytesAt(argument, argument_field::TypeAttribute));
        return setting == m_settings->end() ? typeOfCode(wire::integerAt(argument, argument_field::Type))
                                            : readValue(shared(setting->second));
    }

    /// A type that no fact can hold, such as a handle's, is kept in a record of the value.
    static void declareType(Value& value, const AttributeValue& type) {
        value.stored.dtype = elementType(&type);
        if (std::holds_alternative<std::string>(type))
            value.source =
                std::make_shared<const Source>(Source{.dialect = "tensorflow", .attributes = {{"dtype", type}}});
    }

    NodeDefEntry& addNamed(std::string_view name) {
        if (!m_places.emplace(name, m_entries.size()).second)
            warn(fmt::format("More than one node is named '{}'. Other nodes read the first.", name));
        m_entries.emplace_back().node.name = name;
        return m_entries.back();
    }

    void addArgument(std::string_view argument) {
        countExpansion(1);
        NodeDefEntry& entry = addNamed(wire::bytesAt(argument, argument_field::Name));
        entry.isInput = true;
        entry.mostOutputs = 1;
        entry.node.outputs = {m_graph.addInput(entry.node.name)};
        declareType(m_graph.value(entry.node.outputs[0]), typeOfArgument(argument));
    }

    void noteControlResult(std::string_view pair) {
        const auto place = m_places.find(wire::bytesAt(pair, entry_field::Value));
        if (place == m_places.end() || m_entries[place->second].isInput) return;
        Node& node = m_entries[place->second].node;
        if (!node.source->metadata.empty() && node.source->metadata.back().first == controlResultKey) return;
        Source source = *node.source;
        source.metadata.emplace_back(controlResultKey, wire::bytesAt(pair, entry_field::Key));
        node.source = std::make_shared<const Source>(std::move(source));
    }

    void addEntry(std::string_view record) {
        if (m_settings) countExpansion(1);
        NodeDefEntry& entry = addNamed(wire::bytesAt(record, node_field::Name));
        auto source = std::make_shared<Source>(Source{.dialect = "tensorflow", .record = shared(record)});
        entry.node.source = source;
        try {
            FunctionSettings attributes;
            for (const wire::Field& field : wire::Fields(record)) {
                if (field.number == node_field::Type) source->type = field.bytes();
                if (field.number == node_field::Input) entry.inputs.push_back(field.bytes());
                if (field.number == node_field::Attribute) addSetting(attributes, field.bytes());
                if (field.number == node_field::Device && !field.bytes().empty())
                    source->metadata.emplace_back("device", field.bytes());
            }
            requireAtMost(entry.inputs.size(), "inputs", maxPorts);
            source->attributes.reserve(attributes.size());
            for (const auto& [name, value] : attributes)
                source->attributes.push_back({std::string(name), attributeValue(value), shared(value)});
            if (!m_settings && (source->type == "Placeholder" || source->type == "PlaceholderV2"))
                return addPlaceholder(entry);
            source->body = regionOf(source->type, attributes);
            countOutputs(entry);
        } catch (const Error& error) {
            if (m_depth > 0) throw;
            throw Error("the node '{}': {}", entry.node.name, error.what());
        }
    }

    /// In a function, an attribute may stand for one of the call's.
    void addSetting(FunctionSettings& settings, std::string_view pair) const {
        std::string_view value = wire::bytesAt(pair, entry_field::Value);
        if (const auto name = m_settings ? wire::bytesAt(value, value_field::Placeholder) : "";
            !name.empty() && m_settings->contains(name)) {
            value = m_settings->at(name);
            countExpansion(0, value.size());
        }
        settings[wire::bytesAt(pair, entry_field::Key)] = value;
        requireAtMost(settings.size(), "attributes", maxAttributes);
    }

    AttributeValue attributeValue(std::string_view record) {
        AttributeValue value = readValue(shared(record));
        if (value.index() != 0) return value;
        const std::string_view reference = wire::bytesAt(record, value_field::Function);
        FunctionSettings settings;
        for (const wire::Field& field : wire::Fields(reference))
            if (field.number == reference_field::Attribute) addSetting(settings, field.bytes());
        const std::string_view name = wire::bytesAt(reference, reference_field::Name);
        if (auto region = regionOf(name, settings)) return std::move(*region);
        if (!name.empty()) warn(fmt::format("The function '{}' is used, but the library does not have it.", name));
        return value;
    }

    std::optional<Region> regionOf(std::string_view name, const FunctionSettings& given) {
        const auto function = m_reading.functions.find(name);
        if (function == m_reading.functions.end()) return std::nullopt;
        FunctionSettings settings;
        wire::Message key;
        key.bytes(1, name);
        for (const wire::Field& field : wire::Fields(function->second.signature)) {
            if (field.number != signature_field::Attribute) continue;
            const auto setting = given.find(wire::bytesAt(field.bytes(), argument_field::Name));
            if (setting != given.end() && settings.insert(*setting).second)
                key.bytes(2, setting->first).bytes(3, setting->second);
        }
        const auto [entry, isNew] = m_reading.instances.try_emplace(key.text());
        ReadContext::Instance& instance = entry->second;
        if (!isNew && !instance.graph) throw Error("the function '{}' calls itself", name);
        countExpansion(instance.expandedNodes + 1,
                       (isNew ? function->second.record : function->second.signature).size());
        if (isNew) {
            m_reading.progress.checkpoint();
            const std::size_t before = m_reading.expandedNodes;
            NodeDefReader body(m_reading, &settings, m_depth + 1);
            instance.graph = std::make_shared<const Graph>(body.readFunction(function->second.record));
            instance.expandedNodes = m_reading.expandedNodes - before;
            instance.nesting = body.m_nesting + 1;
        }
        m_nesting = std::max(m_nesting, instance.nesting);
        if (m_nesting > maxNesting) throw Error("functions are nested more than {} deep", maxNesting);
        return Region{instance.graph};
    }

    void addPlaceholder(NodeDefEntry& entry) {
        const Source& source = *entry.node.source;
        Fact declared{elementType(source.find("dtype")), shapeIn(source.find("shape"))};
        if (declared.rank() == 0 && source.type == "Placeholder" &&
            m_reading.producerVersion <= lastProducerWithoutScalars)
            declared.shape.reset();
        entry.isInput = true;
        entry.mostOutputs = 1;
        entry.node.outputs = {m_graph.addInput(entry.node.name, std::move(declared))};
        m_graph.value(entry.node.outputs[0]).source = entry.node.source;
    }

    /// A file says how many outputs a node has only where a list of them varies. An optional one exists if it is read.
    void countOutputs(NodeDefEntry& entry) {
        const Source& source = *entry.node.source;
        const auto& rows = tensorflowDialect().bindingsOf(source.type);
        const Binding* row = rows.empty() ? bindingOf(entry.node, {}, m_reading.rules) : rows.front();
        if (source.body) {
            for (const wire::Field& field : wire::Fields(m_reading.functions.at(source.type).signature))
                if (field.number == signature_field::Output)
                    entry.ports.emplace(wire::bytesAt(field.bytes(), argument_field::Name), entry.outputCount++);
            entry.mostOutputs = entry.outputCount;
        } else if (!row) {
            entry.outputCount = std::max<std::int64_t>(1, lengthOfList(source.find("_output_shapes")));
        } else if (const PortSpec* group = row->signature->outputs.group()) {
            const AttributeValue* count = source.find(group->countAttribute);
            const AttributeValue* types = source.find(source.find("Tout") ? "Tout" : "T");
            entry.outputCount = count ? toInteger(*count) : lengthOfList(types);
        } else {
            const auto& ports = row->signature->outputs.specs();
            entry.outputCount = std::ranges::count(ports, PortSpec::Arity::One, &PortSpec::arity);
            entry.mostOutputs = std::ssize(ports);
        }
        if (entry.outputCount < 0 || entry.outputCount > mostOutputsOfOneNode)
            throw Error("it cannot have {} outputs", entry.outputCount);
        if (row && !source.body) entry.signature = row->signature.get();
    }

    /// Which of a node's outputs is meant. Negative if there is no such output.
    std::int64_t outputIndex(NodeDefEntry& entry, const TensorReference& reference) const {
        std::int64_t index = reference.index;
        if (index < 0 || index >= mostOutputsOfOneNode || (!m_settings && !reference.port.empty())) return -1;
        if (!reference.port.empty() && entry.signature) {
            const PortList& ports = entry.signature->outputs;
            const int first =
                ports.specs().size() > 1 ? ports.position(reference.port, static_cast<int>(ports.specs().size())) : 0;
            index = first < 0 ? -1 : first + index;
        } else if (!reference.port.empty() && !entry.isInput) {
            // The order of an unknown operator's ports cannot be told, so they are numbered as they are met.
            const bool isCall = entry.node.source->body.has_value();
            const std::string name = isCall ? std::string(reference.port) : fmt::format("{}:{}", reference.port, index);
            if (isCall && !entry.ports.contains(name)) return -1;
            index = entry.ports.emplace(name, std::ssize(entry.ports)).first->second;
        }
        return index < entry.mostOutputs ? index : -1;
    }

    /// Null if nothing gives the tensor.
    std::pair<NodeDefEntry*, std::int64_t> outputAt(std::string_view text) {
        const TensorReference reference(text);
        const auto place = m_places.find(reference.node);
        const std::int64_t index = place == m_places.end() ? -1 : outputIndex(m_entries[place->second], reference);
        return {index < 0 ? nullptr : &m_entries[place->second], index};
    }

    ValueId valueAt(std::string_view text) {
        if (const auto [entry, index] = outputAt(text); entry) {
            const ValueId id = entry->node.outputs[index];
            // In a function a tensor goes by the file's own spelling, which has the port's name that an export needs.
            if (m_settings && !entry->isInput) m_graph.value(id).name = text;
            return id;
        }
        ValueId& undefined = m_undefined[text];
        if (!undefined) {
            undefined = m_graph.addValue({.name = std::string(text)});
            warn(fmt::format("'{}' is used, but nothing defines it.", text));
        }
        return undefined;
    }

    void addOutputs(NodeDefEntry& entry) {
        const auto* shapes = std::get_if<Strings>(entry.node.source->find("_output_shapes"));
        if (!entry.node.source->body && !entry.ports.empty() && entry.outputCount > 1) shapes = nullptr;
        countUnnamedOutputs(m_reading.unnamedOutputs, entry.outputCount, entry.node.name);
        for (std::int64_t index = 0; index < entry.outputCount; ++index) {
            Value value{.name = index == 0 ? entry.node.name : fmt::format("{}:{}", entry.node.name, index)};
            if (shapes && index < std::ssize(*shapes) && isShapeText((*shapes)[index])) {
                const AttributeValue text = (*shapes)[index];
                value.stored.shape = shapeIn(&text);
            }
            entry.node.outputs.push_back(m_graph.addValue(std::move(value)));
        }
    }

    void addInputs(const NodeDefEntry& entry) {
        Node& node = m_graph.node(entry.id);
        for (const std::string_view text : entry.inputs) {
            if (!text.starts_with('^'))
                node.inputs.push_back(valueAt(text));
            else if (const auto place = m_places.find(text.substr(1)); place == m_places.end())
                warn(fmt::format("'{}' waits for '{}', but there is no such node.", node.name, text.substr(1)));
            else if (!m_entries[place->second].isInput)
                node.controlInputs.push_back(m_entries[place->second].id);
        }
        // What an unknown operator gives has the type that its readers state.
        for (int position = 0; entry.signature && position < node.portCount(); ++position) {
            const PortSpec* port = entry.signature->inputs.at(position, node.portCount());
            DType& stored = m_graph.value(node.inputs[position]).stored.dtype;
            if (port && stored == DType::Unknown) stored = elementType(node.source->find(typeAttributeOf(*port)));
        }
    }

    /// A name may be used before the node that has it.
    void connect(const std::vector<std::string_view>& returned) {
        const auto require = [&](std::string_view text) {
            if (const auto [entry, index] = outputAt(text); entry)
                entry->outputCount = std::max(entry->outputCount, index + 1);
        };
        for (const NodeDefEntry& entry : m_entries) std::ranges::for_each(entry.inputs, require);
        std::ranges::for_each(returned, require);
        for (NodeDefEntry& entry : m_entries) {
            if (entry.isInput) continue;
            addOutputs(entry);
            entry.id = m_graph.addNode(entry.node);
        }
        for (const NodeDefEntry& entry : m_entries)
            if (!entry.isInput) addInputs(entry);
        m_reading.progress.checkpoint();
        bindGraph(m_graph, m_reading.rules);
    }

    ReadContext& m_reading;
    const FunctionSettings* m_settings;  ///< Null outside a function.
    int m_depth;
    int m_nesting = 0;  ///< Of the functions inside this graph.
    Graph m_graph;
    std::vector<NodeDefEntry> m_entries;
    std::unordered_map<std::string_view, std::size_t> m_places;
    std::unordered_map<std::string_view, ValueId> m_undefined;
};

}  // namespace

std::map<std::string_view, LibraryFunction> functionsIn(std::string_view library) {
    std::map<std::string_view, LibraryFunction> functions;
    for (const wire::Field& field : wire::Fields(library)) {
        if (field.number != library_field::Function) continue;
        const LibraryFunction function{field.bytes(), wire::bytesAt(field.bytes(), function_field::Signature)};
        if (const auto name = wire::bytesAt(function.signature, signature_field::Name); !name.empty())
            functions.emplace(name, function);
    }
    return functions;
}

Graph readMainGraph(ReadContext& reading) {
    return NodeDefReader(reading, nullptr, 0).readGraph();
}

std::vector<ValueId> unreadOutputs(const Graph& graph) {
    const std::vector<NodeId> nodes = graph.nodes();
    std::vector<bool> needed(graph.nodeCount());
    for (const NodeId id : nodes) {
        for (const NodeId earlier : graph.node(id).controlInputs) needed[earlier.index()] = true;
        for (const ValueId input : graph.node(id).inputs)
            if (const NodeId producer = input ? graph.value(input).producer : NodeId()) needed[producer.index()] = true;
    }
    std::vector<ValueId> computed;
    std::vector<ValueId> constants;
    for (const NodeId id : nodes)
        for (const ValueId output : graph.node(id).outputs)
            if (output && !needed[id.index()]) (graph.value(output).weight ? constants : computed).push_back(output);
    return computed.empty() ? constants : computed;
}

}  // namespace graphstep::tensorflow
