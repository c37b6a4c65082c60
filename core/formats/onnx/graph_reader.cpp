#include "core/formats/onnx/graph_reader.h"

#include "core/base/limits.h"
#include "core/formats/dialects.h"
#include "core/formats/onnx/schema.h"
#include "core/ir/error.h"
#include "core/ir/input_default.h"

#include <array>
#include <climits>
#include <cstring>
#include <unordered_map>
#include <unordered_set>

namespace graphstep::onnx {
namespace {

/// Before it, every initializer had to be listed as an input, and runtimes take none of them from the caller.
constexpr int firstIrWithInputDefaults = 4;

/// The records of a call's attributes, by name.
using CallArguments = std::map<std::string_view, std::string_view>;

/// PyTorch writes "layer1: Sequential/layer1.0: Block/relu_3: aten.relu": each module's full name, then the operation.
std::vector<std::string> scopeOfNamespace(std::string_view path) {
    std::vector<std::string> scope;
    std::string_view parent;
    for (auto end = path.find('/'); end != path.npos; path.remove_prefix(end + 1), end = path.find('/')) {
        const std::string_view name = path.substr(0, std::min(end, path.substr(0, end).find(": ")));
        if (name.empty()) continue;
        const bool nested = name.size() > parent.size() + 1 && name.starts_with(parent) && name[parent.size()] == '.';
        scope.emplace_back(nested ? name.substr(parent.size() + 1) : name);
        parent = name;
    }
    return scope;
}

/// The first files have no tag for an attribute's kind, so the field that is present tells.
AttributeKind kindHeldAt(std::uint32_t field) {
    if (field >= attribute_field::Float && field <= attribute_field::Graphs)
        return static_cast<AttributeKind>(field - attribute_field::Float + 1);
    if (field == attribute_field::SparseTensor) return AttributeKind::SparseTensor;
    return field == attribute_field::TypeProto ? AttributeKind::TypeProto : AttributeKind::Undefined;
}

/// An empty part takes two bytes of the file, and hundreds once read.
void requireFewEnoughParts(std::string_view graph) {
    std::array<std::size_t, graph_field::SparseInitializer + 1> counts{};
    for (const wire::Field& field : wire::Fields(graph))
        if (field.number < counts.size()) ++counts[field.number];
    requireAtMost(counts[graph_field::Node], "nodes", maxNodes);
    requireAtMost(counts[graph_field::Input], "inputs", maxNodes);
    requireAtMost(counts[graph_field::Output], "outputs", maxNodes);
    requireAtMost(counts[graph_field::Initializer] + counts[graph_field::SparseInitializer], "weights", maxNodes);
}

/// Reads one graph or function body. A name may be used before the node that defines it.
class GraphReader {
public:
    GraphReader(ReadContext& reading, const Opsets& opsets, const CallArguments* arguments, int depth)
        : m_reading(reading), m_opsets(opsets), m_arguments(arguments), m_depth(depth) {
        reachLevel(depth);
        m_graph.dialect = "onnx";
        m_graph.version = opsets.at("");
    }

    Graph readGraph(std::string_view record) {
        requireFewEnoughParts(record);
        std::vector<std::string_view> nodes;
        std::vector<std::string_view> inputs;
        std::vector<std::string_view> outputs;
        std::vector<std::string_view> infos;
        std::vector<TensorReader::Named> weights;
        for (const wire::Field& field : wire::Fields(record)) {
            switch (field.number) {
            case graph_field::Node: nodes.push_back(field.bytes()); break;
            case graph_field::Name: m_graph.name = field.bytes(); break;
            case graph_field::Input: inputs.push_back(field.bytes()); break;
            case graph_field::Output: outputs.push_back(field.bytes()); break;
            case graph_field::ValueInfo: infos.push_back(field.bytes()); break;
            case graph_field::Initializer: weights.push_back(m_reading.tensors.dense(shared(field.bytes()))); break;
            case graph_field::SparseInitializer:
                weights.push_back(m_reading.tensors.sparse(shared(field.bytes())));
                break;
            default: break;
            }
        }
        // Some nodes have several outputs.
        const std::size_t values = nodes.size() * 5 / 4 + weights.size() + inputs.size();
        m_values.reserve(values);
        m_graph.reserve(nodes.size(), values);
        addInputsAndWeights(inputs, weights);
        for (std::size_t index = 0; index < nodes.size(); ++index) {
            if (m_depth == 0 && index % 256 == 0) m_reading.progress.advance(index, nodes.size());
            addNode(nodes[index]);
        }
        for (const std::string_view output : outputs) {
            m_graph.outputs.push_back(valueNamed(wire::bytesAt(output, value_field::Name)));
            describe(m_graph.outputs.back(), output);
        }
        for (const std::string_view info : infos)
            if (const auto found = m_values.find(wire::bytesAt(info, value_field::Name)); found != m_values.end())
                describe(found->second, info);
        return finish(record, m_depth > 0);
    }

    Graph readFunction(std::string_view record, const Node& call, bool capturing) {
        for (const wire::Field& field : wire::Fields(record)) {
            if (field.number == function_field::Name) m_graph.name = field.bytes();
            if (field.number != function_field::Input) continue;
            const std::size_t position = m_graph.inputs.size();
            m_values[field.bytes()] = m_graph.addInput(std::string(field.bytes()));
            if (position >= call.inputs.size() || !call.inputs[position]) m_absent.insert(field.bytes());
        }
        for (const wire::Field& field : wire::Fields(record))
            if (field.number == function_field::Node) addNode(field.bytes());
        for (const wire::Field& field : wire::Fields(record))
            if (field.number == function_field::Output) m_graph.outputs.push_back(valueNamed(field.bytes()));
        return finish(record, capturing);
    }

private:
    SharedBytes shared(std::string_view part) const { return wire::within(m_reading.file, part); }

    void warn(std::string text) {
        constexpr std::size_t mostWarnings = 20;
        if (m_reading.warnings.size() < mostWarnings) m_reading.warnings.push_back(std::move(text));
    }

    void addInputsAndWeights(const std::vector<std::string_view>& inputs,
                             const std::vector<TensorReader::Named>& weights) {
        std::unordered_set<std::string_view> stored;
        for (const auto& named : weights) stored.insert(named.name);
        for (const std::string_view input : inputs) {
            const std::string_view name = wire::bytesAt(input, value_field::Name);
            if (stored.contains(name)) continue;
            m_graph.inputs.push_back(define(name, Value::Kind::Input));
            describe(m_graph.inputs.back(), input);
        }
        for (const auto& named : weights) m_graph.value(define(named.name, Value::Kind::Weight)).weight = named.weight;
        if (m_depth > 0 || wire::integerAt(m_reading.file.text(), model_field::IrVersion) < firstIrWithInputDefaults)
            return;
        for (const std::string_view input : inputs)
            if (const std::string_view name = wire::bytesAt(input, value_field::Name); stored.contains(name))
                m_graph.value(m_values.at(name)).source =
                    markedAsInputDefault({.dialect = "onnx", .record = shared(input)},
                                         m_reading.types.read(wire::bytesAt(input, value_field::Type)).shape);
    }

    ValueId valueNamed(std::string_view name) {
        ValueId& id = m_values[name];
        if (!id) {
            id = m_graph.addValue({.name = std::string(name)});
            m_awaited.emplace(id, name);
        }
        return id;
    }

    ValueId define(std::string_view name, Value::Kind kind) {
        ValueId& id = m_values[name];
        if (id && m_awaited.erase(id) > 0) return id;
        if (id) warn(fmt::format("'{}' is defined more than once. A node reads the last one before it.", name));
        return id = m_graph.addValue({.name = std::string(name), .kind = kind});
    }

    /// Where a value is listed twice, the first entry that has a shape counts.
    void describe(ValueId id, std::string_view info) {
        Value& value = m_graph.value(id);
        if (value.kind == Value::Kind::Weight || (value.source && value.kind == Value::Kind::Input)) return;
        if (value.stored.shape || value.stored.sequence) return;
        try {
            Fact fact = m_reading.types.read(wire::bytesAt(info, value_field::Type));
            if (!value.source || fact.shape) value.stored = std::move(fact);
        } catch (const Error& error) {
            throw Error("the type of '{}': {}", value.name, error.what());
        }
        if (!value.source) value.source = std::make_shared<Source>(Source{.dialect = "onnx", .record = shared(info)});
    }

    void addNode(std::string_view record) {
        if (m_arguments) countExpansion(1, 0);
        Node node;
        auto source = std::make_shared<Source>();
        source->dialect = "onnx";
        source->record = shared(record);
        FunctionKey key;
        m_outputNames.clear();
        m_attributeRecords.clear();
        for (const wire::Field& field : wire::Fields(record)) {
            switch (field.number) {
            case node_field::Input: node.inputs.push_back(inputNamed(field.bytes())); break;
            case node_field::Output: m_outputNames.push_back(field.bytes()); break;
            case node_field::Name: node.name = field.bytes(); break;
            case node_field::Domain: std::get<0>(key) = plainDomain(field.bytes()); break;
            case node_field::Type: std::get<1>(key) = field.bytes(); break;
            case node_field::Overload: std::get<2>(key) = field.bytes(); break;
            case node_field::Attribute: m_attributeRecords.push_back(field.bytes()); break;
            case node_field::Doc:
                if (!field.bytes().empty()) source->metadata.emplace_back("doc", field.bytes());
                break;
            case node_field::Metadata:
                source->metadata.emplace_back(wire::bytesAt(field.bytes(), entry_field::Key),
                                              wire::bytesAt(field.bytes(), entry_field::Value));
                if (const auto& [name, text] = source->metadata.back(); name == "namespace")
                    node.scope = scopeOfNamespace(text);
                break;
            default: break;
            }
        }
        source->domain = std::get<0>(key);
        source->type = std::get<1>(key);
        try {
            readOperator(node, *source, key);
        } catch (const Error& error) {
            if (m_depth > 0) throw;
            throw Error("the node '{}': {}", node.name.empty() ? source->type : node.name, error.what());
        }
        node.outputs.reserve(m_outputNames.size());
        for (const std::string_view name : m_outputNames)
            node.outputs.push_back(name.empty() ? ValueId() : define(name, Value::Kind::Computed));
        node.source = std::move(source);
        m_graph.addNode(std::move(node));
    }

    ValueId inputNamed(std::string_view name) {
        return name.empty() || (!m_absent.empty() && m_absent.contains(name)) ? ValueId() : valueNamed(name);
    }

    void readOperator(Node& node, Source& source, const FunctionKey& key) {
        const auto function = m_reading.functions.find(key);
        requireAtMost(m_attributeRecords.size(), "attributes", maxAttributes);
        source.attributes.reserve(m_attributeRecords.size());
        m_captured.clear();
        for (const std::string_view record : m_attributeRecords) addAttribute(source, record);
        if (function != m_reading.functions.end() && !unwrap(node, source, function->second))
            source.body = regionOf(instantiate(*function, node, source));
        if (const auto opset = m_opsets.find(source.domain); opset != m_opsets.end()) source.version = opset->second;
        node.captureCount = static_cast<int>(m_captured.size());
        node.inputs.insert(node.inputs.end(), m_captured.begin(), m_captured.end());
    }

    /// Reads a call to one of our own wrappers as the operator that it stands for.
    bool unwrap(Node& node, Source& source, std::string_view function) {
        if (source.domain != wrapperDomain || m_arguments) return false;
        const auto ports = unwrapCall(source, function, m_opsets);
        if (!ports) return false;
        const auto restoreAbsent = [](auto& items, const std::vector<bool>& present) {
            for (std::size_t port = 0; port < present.size() && port <= items.size(); ++port)
                if (!present[port]) items.emplace(items.begin() + port);
        };
        restoreAbsent(node.inputs, ports->inputs);
        restoreAbsent(m_outputNames, ports->outputs);
        return true;
    }

    void addAttribute(Source& source, std::string_view record) {
        const std::string_view name = wire::bytesAt(record, attribute_field::Name);
        if (const auto reference = m_arguments ? wire::bytesAt(record, attribute_field::Reference) : "";
            !reference.empty()) {
            const auto argument = m_arguments->find(reference);
            if (argument == m_arguments->end()) return;
            record = argument->second;
            countExpansion(0, record.size());
        }
        source.attributes.push_back({std::string(name), attributeValue(record), shared(record)});
    }

    AttributeValue attributeValue(std::string_view record) {
        auto tagged = AttributeKind::Undefined;
        auto held = AttributeKind::Undefined;
        wire::Field single;
        Ints integers;
        Reals reals;
        Strings strings;
        for (const wire::Field& field : wire::Fields(record)) {
            if (field.number == attribute_field::Kind) tagged = static_cast<AttributeKind>(field.integer() & 0xff);
            const AttributeKind kind = kindHeldAt(field.number);
            if (kind == AttributeKind::Undefined) continue;
            // Some writers spell out every field's default, so the last field need not be the one meant.
            if (held != AttributeKind::Undefined && kind != held &&
                static_cast<std::int64_t>(kind) != wire::integerAt(record, attribute_field::Kind))
                continue;
            held = kind;
            single = field;
            if (kind == AttributeKind::Ints) field.appendIntegers(integers);
            if (kind == AttributeKind::Strings) strings.emplace_back(field.bytes());
            if (kind == AttributeKind::Floats) appendFloats(field.fixedWidthItems(sizeof(float)), reals);
        }
        const bool present = held != AttributeKind::Undefined;
        switch (present ? held : tagged) {
        case AttributeKind::Float: return present ? static_cast<double>(single.real()) : 0.0;
        case AttributeKind::Int: return single.integer();
        case AttributeKind::String: return std::string(present ? single.bytes() : "");
        case AttributeKind::Undefined:
        case AttributeKind::Ints: return integers;
        case AttributeKind::Floats: return reals;
        case AttributeKind::Strings: return strings;
        case AttributeKind::Tensor: return m_reading.tensors.dense(shared(single.bytes())).weight;
        case AttributeKind::SparseTensor: return m_reading.tensors.sparse(shared(single.bytes())).weight;
        case AttributeKind::Graph: {
            GraphReader nested(m_reading, m_opsets, m_arguments, m_depth + 1);
            nested.m_absent = m_absent;
            return regionOf(std::make_shared<const Graph>(nested.readGraph(single.bytes())));
        }
        default: return {};
        }
    }

    static void appendFloats(std::string_view bytes, Reals& reals) {
        for (float item = 0; !bytes.empty(); bytes.remove_prefix(sizeof item)) {
            std::memcpy(&item, bytes.data(), sizeof item);
            reals.push_back(item);
        }
    }

    /// Adds what the graph captures to the current node's captures.
    Region regionOf(GraphPtr graph) {
        Region region{std::move(graph)};
        std::unordered_map<ValueId, int> positions;
        for (const ValueId id : m_captured) positions.emplace(id, positions.size());
        for (const ValueId inner : region.graph->captures) {
            // The name lives in the region's graph, which outlasts this reader.
            const auto [entry, added] =
                positions.emplace(valueNamed(region.graph->value(inner).name), positions.size());
            if (added) m_captured.push_back(entry->first);
            region.captures.push_back(entry->second);
        }
        return region;
    }

    GraphPtr instantiate(const std::pair<const FunctionKey, std::string_view>& function, const Node& call,
                         const Source& source) {
        const auto& [key, record] = function;
        if (std::ranges::find(m_reading.callStack, key) != m_reading.callStack.end())
            throw Error("the function '{}' calls itself", source.qualifiedType());
        CallArguments arguments;
        wire::Message signature;
        for (const ValueId input : call.inputs) signature.integer(1, input ? 1 : 0);
        for (const Attribute& attribute : source.attributes) {
            arguments[attribute.name] = attribute.record.text();
            signature.bytes(2, attribute.name).bytes(3, attribute.record);
        }
        ReadContext::Instance& instance = m_reading.instances[{key, signature.text()}];
        if (instance.graph) {
            countExpansion(instance.expandedNodes, 0);
            reachLevel(m_depth + instance.levels);
            return instance.graph;
        }

        Opsets opsets = m_opsets;
        for (const wire::Field& field : wire::Fields(record)) {
            if (field.number == function_field::Opset) addOpset(opsets, field.bytes());
            if (field.number == function_field::Default)
                arguments.emplace(wire::bytesAt(field.bytes(), attribute_field::Name), field.bytes());
        }
        m_reading.progress.checkpoint();
        const std::size_t before = m_reading.expandedNodes;
        const int deepestBefore = std::exchange(m_reading.deepestLevel, m_depth);
        countExpansion(0, record.size());
        m_reading.callStack.push_back(key);
        // Only a graph that is passed as an argument can see the caller's values.
        instance.graph = std::make_shared<const Graph>(
            GraphReader(m_reading, opsets, &arguments, m_depth + 1).readFunction(record, call, !m_captured.empty()));
        m_reading.callStack.pop_back();
        instance.expandedNodes = m_reading.expandedNodes - before;
        instance.levels = m_reading.deepestLevel - m_depth;
        reachLevel(deepestBefore);
        return instance.graph;
    }

    void reachLevel(int level) {
        if (level > maxNesting) throw Error("graphs and functions are nested more than {} deep", maxNesting);
        m_reading.deepestLevel = std::max(m_reading.deepestLevel, level);
    }

    /// `bytes` are those that are read anew, which a call that shares its body spares.
    void countExpansion(std::size_t nodes, std::size_t bytes) {
        m_reading.expandedBytes += bytes;
        if (const std::size_t limit = maxExpandedBytes(m_reading.file.bytes.size()); m_reading.expandedBytes > limit)
            throw Error("its functions expand to more than {} MiB", limit >> 20);
        m_reading.expandedNodes += nodes;
        if (m_reading.expandedNodes > maxExpandedNodes)
            throw Error("its functions expand to more than {} nodes", maxExpandedNodes);
    }

    Graph finish(std::string_view record, bool capturing) {
        for (const auto& [id, name] : m_awaited) {
            if (!capturing) {
                warn(fmt::format("'{}' is used, but nothing defines it.", name));
                continue;
            }
            m_graph.value(id).kind = Value::Kind::Captured;
            m_graph.captures.push_back(id);
        }
        m_graph.record = shared(record);
        bindGraph(m_graph, m_reading.rules);
        return std::move(m_graph);
    }

    ReadContext& m_reading;
    const Opsets& m_opsets;
    const CallArguments* m_arguments;  ///< Null outside a function.
    int m_depth;
    Graph m_graph;
    std::unordered_map<std::string_view, ValueId> m_values;
    std::map<ValueId, std::string_view> m_awaited;  ///< Used, and not yet defined.
    std::unordered_set<std::string_view> m_absent;  ///< The function's inputs that the call leaves out.
    // Of the current node.
    std::vector<std::string_view> m_outputNames;
    std::vector<std::string_view> m_attributeRecords;
    std::vector<ValueId> m_captured;
};

}  // namespace

std::string_view plainDomain(std::string_view domain) {
    return domain == "ai.onnx" ? "" : domain;
}

void addOpset(Opsets& opsets, std::string_view record) {
    opsets[std::string(plainDomain(wire::bytesAt(record, opset_field::Domain)))] =
        static_cast<int>(std::clamp<std::int64_t>(wire::integerAt(record, opset_field::Version), 1, INT_MAX - 1));
}

FunctionKey keyOfFunction(std::string_view record) {
    return {plainDomain(wire::bytesAt(record, function_field::Domain)), wire::bytesAt(record, function_field::Name),
            wire::bytesAt(record, function_field::Overload)};
}

Graph readMainGraph(ReadContext& reading, std::string_view record, const Opsets& opsets) {
    return GraphReader(reading, opsets, nullptr, 0).readGraph(record);
}

}  // namespace graphstep::onnx
