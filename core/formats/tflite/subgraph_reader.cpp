#include "core/formats/tflite/subgraph_reader.h"

#include "core/base/limits.h"
#include "core/formats/dialects.h"
#include "core/formats/tflite/options.h"
#include "core/formats/tflite/port_notes.h"
#include "core/formats/tflite/schema.h"
#include "core/formats/tflite/tensors.h"
#include "core/formats/tflite/variables.h"
#include "core/ir/error.h"
#include "core/ir/state_variable.h"

#include <set>
#include <sstream>
#include <unordered_set>

namespace graphstep::tflite {
namespace {

void noteOutputTypes(const Graph& graph, const Node& node, Source& source) {
    if (!takesTypeFromOutput(source.type)) return;
    for (std::size_t port = 0; port < node.outputs.size(); ++port)
        if (const ValueId output = node.outputs[port]; output && graph.value(output).stored.dtype != DType::Unknown)
            source.attributes.push_back({outputPrefix(port) + "dtype", graph.value(output).stored.dtype});
}

/// A converter names a tensor after all the operators that it fused, each with its scopes, and the last one first.
Strings scopeInName(std::string_view name) {
    constexpr std::size_t deepest = 16;
    name = name.substr(0, name.find(';'));
    Strings scope;
    for (std::size_t end = 0; (end = name.find('/')) != std::string_view::npos; name.remove_prefix(end + 1))
        if (end > 0 && scope.size() < deepest) scope.emplace_back(name.substr(0, end));
    return scope;
}

/// Tensors are found by number, so their names may repeat or be empty. Inputs and outputs keep theirs first.
void makeNamesUnique(Graph& graph) {
    std::vector<ValueId> order = graph.inputs;
    order.insert(order.end(), graph.outputs.begin(), graph.outputs.end());
    std::ranges::copy(graph.values(), std::back_inserter(order));
    std::unordered_set<std::string> taken{""};
    std::vector<bool> seen(graph.valueCount());
    std::vector<ValueId> clashing;
    for (const ValueId id : order) {
        if (!seen[id.index()] && !taken.insert(graph.value(id).name).second) clashing.push_back(id);
        seen[id.index()] = true;
    }
    for (const ValueId id : clashing) {
        std::string& name = graph.value(id).name;
        name = fmt::format("{}_{}", name.empty() ? "tensor" : name, id.index());
        while (!taken.insert(name).second) name += '_';
    }
}

/// Blocks with zero points keep the note of details that are not read.
void noteBlockScales(const FlatTable& tensor, Value& value, const std::vector<Value>& all) {
    const AttributeValue* kind = noteOf(value, detailsNote);
    if (!kind || toInteger(*kind) != blockwiseDetails || !value.weight || value.weight->extents.size() != 2) return;
    const FlatTable details = tensor.table(tensor_field::Quantization).table(quantization_field::Details);
    const std::int64_t scales = details.integer(blockwise_field::Scales, DType::Int32);
    if (details.integer(blockwise_field::ZeroPoints, DType::Int32) >= 0 || scales < 0 || scales >= std::ssize(all) ||
        !all[scales].weight)
        return;
    Source notes = *value.source;
    notes.erase(detailsNote);
    notes.set(blockSizeNote, details.integer(blockwise_field::BlockSize, DType::Int32));
    notes.set(blockScalesNote, all[scales].weight);
    value.source = std::make_shared<const Source>(std::move(notes));
}

class SubgraphReader {
public:
    SubgraphReader(Model& model, const Envelope& envelope, const Progress& progress)
        : m_model(model), m_envelope(envelope), m_progress(progress), m_root(model.record),
          m_buffers(model.record, m_root), m_codes(m_root.tables(model_field::Codes)),
          m_subgraphs(m_root.tables(model_field::Subgraphs)), m_called(m_subgraphs.size()) {
        for (const auto& [name, bytes] : envelope.metadata)
            if (name == layoutsEntry && m_layouts.empty()) readLayouts(bytes.text());
    }

    Graph readMain() {
        if (m_subgraphs.empty()) throw Error("it has no subgraph");
        std::set<std::int64_t> withSignature;
        for (const SignatureDef& signature : m_envelope.signatures) withSignature.insert(signature.subgraph);
        Graph graph;
        graph.name = m_envelope.subgraphNames[0];
        int parts = 0;
        for (std::int64_t index = 0; index < std::ssize(m_subgraphs); ++index) {
            if (m_called[index].graph && !withSignature.contains(index)) continue;
            const std::size_t first = graph.valueCount();
            append(graph, index);
            for (std::size_t value = first; index > 0 && value < graph.valueCount(); ++value)
                addNote(graph.value(ValueId(value)), subgraphNote, index);
            ++parts;
        }
        if (parts > 1)
            m_model.warnings.push_back(fmt::format(
                "The file has {} subgraphs that a caller can run. They are shown side by side, as one graph.", parts));
        linkVariables(graph);
        return finished(std::move(graph));
    }

private:
    struct Called {
        GraphPtr graph;
        std::size_t expandedNodes = 0;
        int height = 0;
        bool open = false;
    };

    /// The tensors of the subgraph that is being appended.
    struct TensorList {
        std::vector<Value> described;
        std::vector<ValueId> ids;

        const Value& at(std::int64_t index) const {
            if (index < 0 || index >= std::ssize(ids))
                throw Error("it refers to tensor {}, but there are {}", index, ids.size());
            return described[index];
        }
        ValueId idOf(Graph& graph, std::int64_t index) {
            const Value& value = at(index);
            if (!ids[index]) ids[index] = graph.addValue(value);
            return ids[index];
        }
        /// A value for something new in the tensor. If it held something before, later readers get the new one.
        ValueId define(Graph& graph, std::int64_t index, Value::Kind kind) {
            const Value& before = graph.value(idOf(graph, index));
            if (before.producer || before.kind != Value::Kind::Computed) ids[index] = graph.addValue(described[index]);
            graph.value(ids[index]).kind = kind;
            graph.value(ids[index]).weight = nullptr;
            return ids[index];
        }
    };

    void readLayouts(std::string_view text) {
        std::istringstream lines{std::string(text)};
        std::pair<std::int64_t, std::int64_t> place;
        try {
            for (std::string layout; lines >> place.first >> place.second >> layout;) m_layouts[place] = Layout(layout);
        } catch (const Error& error) {
            m_model.warnings.push_back(fmt::format("Some stored layouts are ignored: {}", error.what()));
        }
    }

    Graph finished(Graph graph) const {
        graph.dialect = "tflite";
        makeNamesUnique(graph);
        bindGraph(graph, m_model.rules.get());
        return graph;
    }

    TensorList readTensors(std::int64_t subgraph, const Ints& inputs) {
        const std::vector<FlatTable> tables = m_subgraphs[subgraph].tables(subgraph_field::Tensors);
        requireAtMost(tables.size(), "tensors", 3 * maxNodes);
        const bool tellsRanks =
            std::ranges::any_of(tables, [](const FlatTable& table) { return table.has(tensor_field::HasRank); });
        const std::set<std::int64_t> given(inputs.begin(), inputs.end());
        TensorList tensors{.ids = std::vector<ValueId>(tables.size())};
        for (std::int64_t index = 0; index < std::ssize(tables); ++index) {
            m_progress.checkpoint();
            try {
                tensors.described.push_back(readTensor(tables[index], m_buffers, tellsRanks, given.contains(index)));
            } catch (const Error& error) {
                throw Error("tensor {} ('{}'): {}", index, tables[index].text(tensor_field::Name), error.what());
            }
            if (const auto found = m_layouts.find({subgraph, index}); found != m_layouts.end())
                tensors.described.back().storedLayout = found->second;
        }
        for (std::size_t index = 0; index < tables.size(); ++index)
            noteBlockScales(tables[index], tensors.described[index], tensors.described);
        for (const SignatureDef& signature : m_envelope.signatures)
            for (const auto* entries : {&signature.inputs, &signature.outputs})
                for (std::size_t at = 0; signature.subgraph == subgraph && at < entries->size(); ++at)
                    addNote(tensors.described[(*entries)[at].tensor], signatureNameAttribute, (*entries)[at].name);
        return tensors;
    }

    void append(Graph& graph, std::int64_t index) {
        const FlatTable& subgraph = m_subgraphs[index];
        std::string place = "its tensors";
        m_called[index].open = true;
        try {
            const Ints inputs = subgraph.integers(subgraph_field::Inputs, DType::Int32);
            TensorList tensors = readTensors(index, inputs);
            const std::size_t firstValue = graph.valueCount();
            place = "its inputs";
            for (const std::int64_t input : inputs)
                graph.inputs.push_back(tensors.define(graph, input, Value::Kind::Input));
            for (std::size_t tensor = 0; tensor < tensors.ids.size(); ++tensor)
                if (tensors.described[tensor].weight) tensors.idOf(graph, tensor);
            const std::vector<FlatTable> operators = subgraph.tables(subgraph_field::Operators);
            requireAtMost(graph.nodeCount() + operators.size(), "nodes", maxNodes);
            for (std::size_t at = 0; at < operators.size(); ++at) {
                m_progress.advance(at, m_nesting == 0 ? operators.size() : 0);
                place = fmt::format("operator {}", at);
                graph.addNode(readNode(graph, operators[at], tensors));
            }
            place = "its outputs";
            for (const std::int64_t output : subgraph.integers(subgraph_field::Outputs, DType::Int32))
                graph.outputs.push_back(tensors.idOf(graph, output));
            for (std::size_t value = firstValue; value < graph.valueCount(); ++value)
                fillIfEmpty(graph.value(ValueId(value)));
        } catch (const Error& error) {
            throw Error("subgraph {}, {}: {}", index, place, error.what());
        }
        m_called[index].open = false;
    }

    /// A constant without elements has no bytes to show that it is one.
    static void fillIfEmpty(Value& value) {
        const auto extents =
            value.kind == Value::Kind::Computed && !value.producer ? value.stored.extents() : std::nullopt;
        if (!extents || std::ranges::count(*extents, 0) == 0 || byteSize(value.stored.dtype) == 0) return;
        value.kind = Value::Kind::Weight;
        value.weight = Weight::holding(Tensor::zeros(value.stored.dtype, *extents));
    }

    Node readNode(Graph& graph, const FlatTable& op, TensorList& tensors) {
        Node node;
        for (const std::int64_t input : op.integers(operator_field::Inputs, DType::Int32))
            node.inputs.push_back(input == -1 ? ValueId() : tensors.idOf(graph, input));
        for (const std::int64_t output : op.integers(operator_field::Outputs, DType::Int32)) {
            node.outputs.push_back(output == -1 ? ValueId() : tensors.define(graph, output, Value::Kind::Computed));
            if (!node.outputs.back()) continue;
            graph.value(node.outputs.back()).producer = NodeId(graph.nodeCount());
            op.charge(graph.value(node.outputs.back()).name.size());  // Each write to a tensor copies its name.
        }
        if (!node.outputs.empty() && node.outputs[0]) node.scope = scopeInName(graph.value(node.outputs[0]).name);

        requireAtMost(node.inputs.size(), "inputs", maxPorts);
        requireAtMost(node.outputs.size(), "outputs", maxPorts);
        Source source = readOperator(op);
        noteOutputTypes(graph, node, source);
        int serial = 0;
        for (const std::int64_t index : op.integers(operator_field::Intermediates, DType::Int32)) {
            const std::string prefix = intermediatePrefix(serial++);
            source.attributes.push_back({prefix + "dtype", tensors.at(index).stored.dtype});
            if (const QuantizationPtr& quantization = tensors.at(index).quantization) {
                op.charge(quantization->scale.byteCount());
                noteQuantization(*quantization, source, prefix);
            }
            requireAtMost(source.attributes.size(), "attributes", maxAttributes);
        }

        node.source = std::make_shared<const Source>(std::move(source));
        return node;
    }

    Source readOperator(const FlatTable& op) {
        const std::int64_t index = op.integer(operator_field::Code, DType::UInt32);
        if (index >= std::ssize(m_codes))
            throw Error("it refers to operator code {}, but there are {}", index, m_codes.size());
        const FlatTable& entry = m_codes[index];
        const std::int64_t code =
            std::max(entry.integer(code_field::ShortCode, DType::Int8), entry.integer(code_field::Code, DType::Int32));
        const auto version =
            std::clamp<std::int64_t>(entry.integer(code_field::Version, DType::Int32, 1), 1, INT_MAX - 1);
        Source source{.dialect = "tflite", .type = builtinName(code), .version = static_cast<int>(version)};
        if (code != customCode) {
            readOptions(op, source, [&](std::int64_t called) { return Region{regionAt(called)}; });
            return source;
        }
        source.type = entry.text(code_field::CustomName);
        if (source.type.empty()) throw Error("it is a custom operator without a name");
        if (builtinCode(source.type)) source.domain = "custom";
        const std::uint64_t offset = op.integer(operator_field::CustomOptionsOffset, DType::Int64);
        const SharedBytes options =
            offset > 1 ? m_model.record.part(offset, op.integer(operator_field::CustomOptionsSize, DType::Int64))
                       : op.bytes(operator_field::CustomOptions);
        op.charge(std::min(options.bytes.size(), mostCustomBytes));
        readCustomOptions(options, source);
        return source;
    }

    GraphPtr regionAt(std::int64_t index) {
        if (index < 0 || index >= std::ssize(m_subgraphs))
            throw Error("it calls subgraph {}, but there are {}", index, m_subgraphs.size());
        Called& called = m_called[index];
        if (called.open) throw Error("it calls subgraph {}, which then calls itself", index);
        if (m_nesting + std::max(1, called.height) > maxNesting)
            throw Error("subgraphs are nested more than {} deep", maxNesting);
        const std::size_t before = m_expandedNodes;
        if (!called.graph) {
            const int outerHeight = std::exchange(m_height, 0);
            ++m_nesting;
            Graph graph;
            graph.name = m_envelope.subgraphNames[index];
            append(graph, index);
            --m_nesting;
            called.height = std::exchange(m_height, outerHeight) + 1;
            called.expandedNodes = m_expandedNodes - before + graph.nodeCount() + graph.valueCount() / 8 + 1;
            called.graph = std::make_shared<const Graph>(finished(std::move(graph)));
        }
        m_height = std::max(m_height, called.height);
        m_expandedNodes = before + called.expandedNodes;
        if (m_expandedNodes > maxExpandedNodes)
            throw Error("the calls of subgraphs expand to more than {} nodes", maxExpandedNodes);
        return called.graph;
    }

    Model& m_model;
    const Envelope& m_envelope;
    const Progress& m_progress;
    FlatTable m_root;
    Buffers m_buffers;
    std::vector<FlatTable> m_codes;
    std::vector<FlatTable> m_subgraphs;
    std::vector<Called> m_called;
    std::map<std::pair<std::int64_t, std::int64_t>, Layout> m_layouts;
    std::size_t m_expandedNodes = 0;
    int m_nesting = 0;
    int m_height = 0;  ///< Of the calls made so far by the subgraph that is being read.
};

}  // namespace

Graph readMainGraph(Model& model, const Envelope& envelope, const Progress& progress) {
    return SubgraphReader(model, envelope, progress).readMain();
}

}  // namespace graphstep::tflite
