#include "core/formats/tflite/subgraph_writer.h"

#include "core/formats/tflite/options.h"
#include "core/formats/tflite/port_notes.h"
#include "core/formats/tflite/schema.h"
#include "core/formats/tflite/tensors.h"
#include "core/formats/tflite/variables.h"
#include "core/formats/tflite/versions.h"
#include "core/ir/quantization.h"
#include "core/ir/state_variable.h"
#include "core/ir/topology.h"
#include "core/ops/generate/constant.h"
#include "core/ops/inference.h"

#include <numeric>
#include <unordered_map>

namespace graphstep::tflite {
namespace {

Error refusalOf(const Graph& graph, const Node& node, std::string_view cause) {
    const bool byOutput = node.name.empty() && !node.outputs.empty() && node.outputs[0];
    return Error("TFLite cannot express the node '{}' ({}): {}. Export it as .graph.json instead",
                 byOutput ? graph.value(node.outputs[0]).name : node.label(), node.source->qualifiedType(), cause);
}

/// The file wants every tensor's type and shape, which an edit leaves to inference.
std::vector<Fact> factsToWrite(const Graph& graph, const Topology& topology) {
    std::vector<Fact> facts(graph.valueCount());
    for (const ValueId id : graph.values()) {
        const Value& value = graph.value(id);
        facts[id.index()] = value.weight ? factOfWeight(*value.weight) : value.stored;
    }
    for (const NodeId id : topology.order()) {
        const Node& node = graph.node(id);
        std::vector<Inference::Entry> inputs;
        std::vector<Inference::Entry> outputs;
        for (const ValueId input : node.inputs) inputs.push_back({input, input ? facts[input.index()] : Fact()});
        for (const ValueId output : node.outputs) outputs.push_back({output});
        Inference inference(std::move(inputs), node.meaning.dataInputs, node.captureCount, std::move(outputs), nullptr);
        if (!node.meaning.op || !inference.apply(*node.meaning.op).conflicts.empty()) continue;
        for (const auto& [output, inferred] : inference.outputEntries()) {
            if (!output) continue;
            Fact& fact = facts[output.index()];
            if (inferred.dtype != DType::Unknown) fact.dtype = inferred.dtype;
            if (!fact.shape) fact.shape = inferred.shape;
            for (int axis = 0; fact.rank() == inferred.rank() && axis < fact.rank().value_or(0); ++axis)
                if (!(*fact.shape)[axis].known()) (*fact.shape)[axis] = (*inferred.shape)[axis];
        }
    }
    return facts;
}

/// By value index: the number that the value's subgraph had in the file. What is new goes with what it is joined to.
Ints subgraphsOfValues(const Graph& graph) {
    std::vector<std::size_t> parents(graph.valueCount());
    std::iota(parents.begin(), parents.end(), 0);
    const auto rootOf = [&](std::size_t index) {
        while (parents[index] != index) index = parents[index] = parents[parents[index]];
        return index;
    };
    for (const NodeId id : graph.nodes()) {
        ValueId first;
        for (const auto* ports : {&graph.node(id).inputs, &graph.node(id).outputs})
            for (const ValueId port : *ports) {
                if (!first) first = port;
                if (port) parents[rootOf(port.index())] = rootOf(first.index());
            }
    }
    Ints numbers(graph.valueCount());
    for (const ValueId id : graph.values())
        if (const AttributeValue* note = noteOf(graph.value(id), subgraphNote))
            numbers[rootOf(id.index())] = toInteger(*note);
    for (std::size_t index = 0; index < numbers.size(); ++index) numbers[index] = numbers[rootOf(index)];
    return numbers;
}

/// What the subgraphs of one file share while they are written.
struct SubgraphList {
    FileAssembly& file;
    const Progress& progress;
    WrittenSubgraphs written;
    std::map<const Graph*, std::int64_t> regions;

    std::int64_t indexOf(const Region& region);
};

/// A graph with what has been worked out about all its values.
struct GraphToWrite {
    explicit GraphToWrite(const Graph& source)
        : graph(source), topology(source), facts(factsToWrite(source, topology)) {
        if (const NodeId node = topology.cycle()) throw refusalOf(graph, graph.node(node), "it lies on a cycle");
        if (const NodeId read = firstUnfaithfulRead(graph, topology.order()))
            throw refusalOf(graph, graph.node(read), "the assignment that it reads is no longer part of the model");
    }

    const Graph& graph;
    Topology topology;
    std::vector<Fact> facts;
};

/// The nodes and values of a graph that make one subgraph.
struct SubgraphPart {
    std::vector<ValueId> inputs;
    std::vector<ValueId> outputs;
    std::vector<ValueId> weights;
    std::vector<NodeId> nodes;
};

class SubgraphWriter {
public:
    SubgraphWriter(SubgraphList& list, const GraphToWrite& source, std::int64_t index)
        : m_list(list), m_out(list.file.out), m_source(source), m_graph(source.graph), m_index(index) {}

    void write(const SubgraphPart& part, const std::string& name) {
        const FlatWriter::Ref inputs = tensorList(part.inputs);
        std::vector<FlatWriter::Ref> operators;
        for (const NodeId id : part.nodes) {
            m_list.progress.advance(operators.size(), m_index == 0 ? part.nodes.size() : 0);
            operators.push_back(writeNode(m_graph.node(id)));
        }
        const FlatWriter::Ref outputs = tensorList(part.outputs);
        for (const ValueId id : part.weights)
            if (!noteOf(m_graph.value(id), initialValueNote)) indexOf(id);
        m_list.written.subgraphs[m_index] = m_out.table({{subgraph_field::Tensors, m_out.tables(m_tensors)},
                                                         {subgraph_field::Inputs, inputs},
                                                         {subgraph_field::Outputs, outputs},
                                                         {subgraph_field::Operators, m_out.tables(operators)},
                                                         {subgraph_field::Name, m_out.text(name)}});
    }

    /// A port keeps the name that the signature had for a tensor of its name, or else the one that its record has.
    std::vector<SignatureDef::Entry> entriesFor(const std::vector<ValueId>& ports,
                                                std::vector<SignatureDef::Entry> before) {
        std::vector<SignatureDef::Entry> entries;
        std::set<std::string> taken;
        for (const ValueId id : ports) {
            const Value& value = m_graph.value(id);
            const auto found = std::ranges::find(before, value.name, &SignatureDef::Entry::tensorName);
            const AttributeValue* noted = noteOf(value, signatureNameAttribute);
            std::string name = found != before.end() ? found->name : noted ? textOf(*noted) : value.name;
            if (found != before.end()) before.erase(found);
            while (!taken.insert(name).second) name += '_';
            entries.push_back({std::move(name), indexOf(id)});
        }
        std::ranges::sort(entries, {}, &SignatureDef::Entry::name);
        return entries;
    }

private:
    std::int64_t indexOf(ValueId id) {
        if (!id) return -1;
        if (m_indices.contains(id)) return m_indices.at(id);
        const Value& value = m_graph.value(id);
        const std::int64_t indexOfScales = std::ssize(m_tensors);
        if (const auto* scales = std::get_if<WeightPtr>(noteOf(value, blockScalesNote)))
            m_tensors.push_back(writeTensor(
                m_list.file, {.name = value.name + "_scales", .kind = Value::Kind::Weight, .weight = *scales},
                Fact::of((*scales)->dtype, (*scales)->extents)));
        const auto entry = m_indices.try_emplace(id, m_tensors.size()).first;
        const auto densifies = [&](const Use& use) { return m_graph.node(use.node).source->type == "DENSIFY"; };
        try {
            m_tensors.push_back(writeTensor(m_list.file, value, m_source.facts[id.index()],
                                            std::ranges::any_of(m_source.topology.uses(id), densifies), indexOfScales));
        } catch (const Error& error) {
            throw Error("TFLite cannot hold the tensor '{}': {}. Export it as .graph.json instead", value.name,
                        error.what());
        }
        if (value.storedLayout.defined())
            m_list.written.layouts += fmt::format("{} {} {}\n", m_index, entry->second, value.storedLayout.text());
        return entry->second;
    }

    FlatWriter::Ref tensorList(std::span<const ValueId> ids) {
        Ints indices;
        for (const ValueId id : ids) indices.push_back(indexOf(id));
        return m_out.integers(indices, DType::Int32);
    }

    /// Tensors that hold nothing, and only tell how a kernel quantizes what it computes on the way.
    FlatWriter::Ref writeIntermediates(const Source& source) {
        Ints indices;
        for (std::string prefix; source.find((prefix = intermediatePrefix(indices.size())) + "dtype");) {
            indices.push_back(std::ssize(m_tensors));
            const Value value{.name = fmt::format("intermediate_{}", indices.back()),
                              .quantization = notedQuantization(source, prefix)};
            m_tensors.push_back(writeTensor(m_list.file, value, Fact::of(notedType(source, prefix), {0})));
        }
        return indices.empty() ? FlatWriter::Ref() : m_out.integers(indices, DType::Int32);
    }

    static void requireSpellable(const Node& node) {
        const Source& source = *node.source;
        if (node.transform && source.dialect != "tflite")
            throw Error("it turns {} into {}", node.transform->from.text(), node.transform->to.text());
        if (source.dialect != "tflite") throw Error("it is an operator of {}", source.dialect);
        if (source.wrapping)
            throw Error("it runs in {}, but the operator takes only {}", source.wrapping->change.to.text(),
                        source.wrapping->change.from.text());
        if (source.body) throw Error("it calls a function");
        if (node.captureCount > 0) throw Error("its graphs read tensors that are not passed to them");
    }

    int versionOf(const Node& node) const {
        if (node.source->version != 0 || !node.meaning.op || node.outputs.empty())
            return std::max(node.source->version, 1);
        const auto factOf = [&](ValueId id) { return id ? m_source.facts[id.index()] : Fact(); };
        const auto hasSeveralScales = [&](ValueId id) {
            return id && m_graph.value(id).quantization && m_graph.value(id).quantization->scale.count() > 1;
        };
        std::vector<Fact> inputs;
        std::ranges::transform(node.inputs, std::back_inserter(inputs), factOf);
        return firstVersionFor(*node.source, inputs, factOf(node.outputs[0]),
                               std::ranges::any_of(node.inputs, hasSeveralScales) || hasSeveralScales(node.outputs[0]));
    }

    FlatWriter::Ref writeNode(const Node& node) {
        const Source& source = *node.source;
        const auto code = source.domain.empty() ? builtinCode(source.type) : std::nullopt;
        for (const auto& [name, region] : source.regions())
            if (!source.body && node.captureCount == 0) m_list.indexOf(region);
        std::vector<FlatWriter::Field> fields;
        try {
            requireSpellable(node);
            if (code) {
                fields = writeOptions(m_out, source, [&](const Region& region) { return m_list.indexOf(region); });
            } else {
                m_list.written.customTypes.insert(source.type);
                fields.emplace_back(operator_field::CustomOptions, m_out.buffer(customOptionsOf(source).bytes()));
            }
            fields.emplace_back(operator_field::Intermediates, writeIntermediates(source));
        } catch (const Error& error) {
            throw refusalOf(m_graph, node, error.what());
        }
        std::vector<ValueId> inputs = node.inputs;
        if (source.type == "READ_VARIABLE") inputs.resize(1);
        const std::string customName = code ? "" : source.type;
        fields.emplace_back(operator_field::Code, DType::UInt32,
                            m_list.file.addCode(code.value_or(customCode), customName, versionOf(node)));
        fields.emplace_back(operator_field::Inputs, tensorList(inputs));
        fields.emplace_back(operator_field::Outputs, tensorList(node.outputs));
        return m_out.table(fields);
    }

    SubgraphList& m_list;
    FlatWriter& m_out;
    const GraphToWrite& m_source;
    const Graph& m_graph;
    std::int64_t m_index;
    std::vector<FlatWriter::Ref> m_tensors;
    std::unordered_map<ValueId, std::int64_t> m_indices;
};

/// By the number that each had in the file. `numbers` has one for each value.
std::map<std::int64_t, SubgraphPart> partsOf(const GraphToWrite& source, const Ints& numbers) {
    const Graph& graph = source.graph;
    std::map<std::int64_t, SubgraphPart> parts;
    for (const ValueId id : graph.inputs) parts[numbers[id.index()]].inputs.push_back(id);
    for (const ValueId id : graph.outputs) parts[numbers[id.index()]].outputs.push_back(id);
    // A node without ports, such as CALL_ONCE, stands before the nodes that it prepares for.
    std::vector<NodeId> waiting;
    std::int64_t number = 0;
    for (const NodeId id : source.topology.order()) {
        waiting.push_back(id);
        for (const auto* ports : {&graph.node(id).inputs, &graph.node(id).outputs})
            for (const ValueId port : *ports)
                if (port)
                    std::ranges::copy(std::exchange(waiting, {}),
                                      std::back_inserter(parts[number = numbers[port.index()]].nodes));
    }
    if (!waiting.empty() || parts.empty()) std::ranges::copy(waiting, std::back_inserter(parts[number].nodes));
    for (const ValueId id : graph.values())
        if (graph.value(id).kind == Value::Kind::Weight && parts.contains(numbers[id.index()]))
            parts[numbers[id.index()]].weights.push_back(id);
    return parts;
}

std::int64_t SubgraphList::indexOf(const Region& region) {
    const auto [entry, isNew] = regions.try_emplace(region.graph.get(), written.subgraphs.size());
    if (!isNew) return entry->second;
    written.subgraphs.emplace_back();
    const GraphToWrite source(*region.graph);
    SubgraphWriter(*this, source, entry->second)
        .write(partsOf(source, Ints(source.graph.valueCount()))[0], source.graph.name);
    return entry->second;
}

}  // namespace

WrittenSubgraphs writeSubgraphs(FileAssembly& file, const Graph& graph, const Envelope& envelope,
                                const Progress& progress) {
    const GraphToWrite source(graph);
    const std::map<std::int64_t, SubgraphPart> parts = partsOf(source, subgraphsOfValues(graph));
    SubgraphList list{file, progress};
    list.written.subgraphs.resize(parts.size());
    std::int64_t index = 0;
    for (const auto& [number, part] : parts) {
        SubgraphWriter writer(list, source, index);
        const bool hadName = number > 0 && number < std::ssize(envelope.subgraphNames);
        writer.write(part, hadName ? envelope.subgraphNames[number] : graph.name);
        for (const SignatureDef& before : envelope.signatures)
            if (before.subgraph == number)
                list.written.signatures.push_back({before.key, index, writer.entriesFor(part.inputs, before.inputs),
                                                   writer.entriesFor(part.outputs, before.outputs)});
        ++index;
    }
    return std::move(list.written);
}

}  // namespace graphstep::tflite
