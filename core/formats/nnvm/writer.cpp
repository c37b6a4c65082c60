#include "core/formats/destination.h"
#include "core/formats/dialects.h"
#include "core/formats/io/source_files.h"
#include "core/formats/nnvm/mxnet_dialect.h"
#include "core/formats/nnvm/mxnet_params.h"
#include "core/formats/nnvm/nnvm.h"
#include "core/formats/nnvm/symbol_json.h"
#include "core/formats/nnvm/tvm_params.h"
#include "core/formats/nnvm/variables.h"
#include "core/formats/nnvm/weight_files.h"
#include "core/ir/topology.h"

namespace graphstep {
namespace {

/// One below the last release, which upgrades the spellings only of files older than itself.
constexpr int defaultMxnetVersion = 10900;

const std::string* noteOn(const Value& value, std::string_view key) {
    if (!value.source) return nullptr;
    const auto found = std::ranges::find(value.source->metadata, key, &Metadata::value_type::first);
    return found == value.source->metadata.end() ? nullptr : &found->second;
}

class SymbolJsonBuilder {
public:
    SymbolJsonBuilder(const Graph& graph, bool nested)
        : m_graph(graph), m_topology(graph), m_style(styleOfSymbolJson(graph.record.text())), m_nested(nested),
          m_entries(graph.valueCount()), m_numbers(graph.nodeCount()) {}

    SymbolJson build() {
        m_json.record = m_graph.record.text();
        m_json.firstGeneration = m_style.firstGeneration;
        if (m_graph.dialect == "mxnet" && !m_nested && !m_json.firstGeneration) {
            m_json.mxnetVersion = m_graph.version == 0 ? defaultMxnetVersion : m_graph.version % numpyShapesMark;
            m_json.numpyShapes = hasNumpyShapes(m_graph.version);
        }
        for (const NodeId id : m_topology.order()) addOperator(id);
        addVariablesBefore(m_graph.valueCount());
        for (const NodeId id : m_topology.order()) connect(id);
        for (const ValueId output : m_graph.outputs) m_json.heads.push_back(entryOf(output));
        addEntryLists();
        return std::move(m_json);
    }

private:
    [[noreturn]] void refuse(const Node& node, std::string_view what) const {
        throw Error("{} cannot express the node '{}', {}; export it as .graph.json instead",
                    m_graph.dialect == "mxnet" ? "MXNet" : "NNVM", node.label(), what);
    }

    /// An auxiliary state that the first generation names without listing it.
    bool isImplied(ValueId id) const {
        const auto uses = m_topology.uses(id);
        const Value& value = m_graph.value(id);
        if (!m_json.firstGeneration || uses.size() != 1 || (value.source && !value.source->record.bytes.empty()))
            return false;
        const Node& node = m_graph.node(uses[0].node);
        for (int position = uses[0].input; position < node.portCount(); ++position) {
            const ValueId state = node.inputs[position];
            if (!mutates(node, position) || !state || m_graph.value(state).producer ||
                m_graph.value(state).name != nameOf(node) + "_" + node.inputName(position))
                return false;
        }
        return true;
    }

    static bool mutates(const Node& node, int position) {
        const PortSpec* port =
            node.meaning.signature ? node.meaning.signature->inputs.at(position, node.portCount()) : nullptr;
        return port && port->role == PortSpec::Role::Auxiliary;
    }

    /// A tensor has no name of its own in these files.
    const std::string& nameOf(const Node& node) const {
        return !node.outputs.empty() && node.outputs[0] ? m_graph.value(node.outputs[0]).name : node.label();
    }

    void addVariable(ValueId id) {
        const Value& value = m_graph.value(id);
        const bool isVariable = value.kind == Value::Kind::Input || value.kind == Value::Kind::Weight;
        const bool loose = value.source && value.source->type == looseArrayType && m_topology.uses(id).empty();
        if (m_entries[id.index()] || value.removed || !isVariable || loose || isImplied(id)) return;
        const bool own = value.source && value.source->dialect == m_graph.dialect && value.source->type == variableType;
        Source source =
            own ? *value.source : Source{.dialect = m_graph.dialect, .type = variableType, .version = m_graph.version};
        // MXNet cannot infer a weight's shape backward through every transform.
        const auto transforms = [&](const Use& use) { return m_graph.node(use.node).transform.has_value(); };
        const bool hidden = value.kind == Value::Kind::Weight && std::ranges::any_of(m_topology.uses(id), transforms);
        declareFact(source, value.weight ? Fact::of(value.weight->dtype, value.weight->extents) : value.stored,
                    !value.weight && (source.record.bytes.empty() || hidden));
        SymbolJson::Item item{
            .op = variableType, .name = value.name, .outputCount = 1, .record = std::string(source.record.text())};
        for (const Attribute& attribute : source.attributes)
            item.attributes.emplace_back(attribute.name, textOf(attribute.value));
        addItem(std::move(item), {id});
    }

    /// Values were numbered in the file's order, so this keeps every variable in its place.
    void addVariablesBefore(std::size_t end) {
        for (; m_nextValue < end; ++m_nextValue) addVariable(ValueId(m_nextValue));
    }

    void addItem(SymbolJson::Item item, const std::vector<ValueId>& outputs) {
        for (std::size_t index = 0; index < outputs.size(); ++index)
            if (outputs[index]) m_entries[outputs[index].index()] = {m_json.nodes.size(), index};
        m_flat.insert(m_flat.end(), outputs.begin(), outputs.end());
        m_json.nodes.push_back(std::move(item));
    }

    void addOperator(NodeId id) {
        const Node& node = m_graph.node(id);
        const Source& source = *node.source;
        if (node.transform && (source.dialect != m_graph.dialect || !bindingOf(node, constantInputs(m_graph, node))))
            refuse(node, fmt::format("which turns {} into {}", node.transform->from.text(), node.transform->to.text()));
        if (source.dialect != m_graph.dialect) refuse(node, fmt::format("an operator of {}", source.dialect));
        if (source.wrapping) refuse(node, fmt::format("which runs in {}", source.wrapping->change.to.text()));
        if (source.body || node.captureCount > 0) refuse(node, "which calls a function");

        if (!source.record.bytes.empty() && !node.outputs.empty() && node.outputs[0])
            addVariablesBefore(node.outputs[0].index());
        for (const ValueId input : node.inputs)
            if (input) addVariable(input);
        SymbolJson::Item item{.op = source.type,
                              .name = nameOf(node),
                              .outputCount = node.outputs.size(),
                              .record = std::string(source.record.text())};
        for (const Attribute& attribute : source.attributes) {
            if (std::holds_alternative<WeightPtr>(attribute.value))
                refuse(node, fmt::format("whose attribute '{}' is a tensor", attribute.name));
            if (const auto* region = std::get_if<Region>(&attribute.value))
                item.subgraphs.push_back(SymbolJsonBuilder(*region->graph, true).build());
            else
                item.attributes.emplace_back(attribute.name, textOf(attribute.value));
        }
        m_numbers[id.index()] = m_json.nodes.size();
        addItem(std::move(item), node.outputs);
    }

    SymbolJson::Entry entryOf(ValueId id) const {
        if (!m_entries[id.index()]) throw Error("nothing in the model produces '{}'", m_graph.value(id).name);
        return *m_entries[id.index()];
    }

    void connect(NodeId id) {
        const Node& node = m_graph.node(id);
        SymbolJson::Item& item = m_json.nodes[m_numbers[id.index()]];
        for (int position = 0; position < node.portCount(); ++position) {
            const ValueId input = node.inputs[position];
            if (!input || isImplied(input)) continue;
            if (item.inputs.size() != position) refuse(node, "which leaves out an input before its last");
            if (mutates(node, position) && m_entries[input.index()] && !m_graph.value(input).producer)
                ++m_entries[input.index()]->version;
            item.inputs.push_back(entryOf(input));
        }
        for (const NodeId earlier : node.controlInputs)
            if (!m_graph.node(earlier).removed) item.controlDeps.push_back(m_numbers[earlier.index()]);
        for (const auto& [key, name] : node.source->metadata)
            if (const ValueId variable = key == afterVariableKey ? m_graph.findValue(name) : ValueId())
                if (m_entries[variable.index()]) item.controlDeps.push_back(entryOf(variable).node);
    }

    void addEntryLists() {
        const Value absent;
        std::map<std::string, Ints> noted{{"storage_id", {}}, {"device_index", {}}, {"storage_type", {}}};
        bool anyLayout = false;
        for (const ValueId id : m_flat) {
            const Value& value = id ? m_graph.value(id) : absent;
            const Fact fact = value.weight ? Fact::of(value.weight->dtype, value.weight->extents) : value.stored;
            anyLayout = anyLayout || value.storedLayout.defined();
            m_json.layouts.push_back(value.storedLayout.text());
            if (m_style.storesShapes) m_json.shapes.push_back(spellingOfShape(fact.shape, false));
            if (m_style.storesTypeNames) m_json.typeNames.emplace_back(graphstep::nameOf(fact.dtype));
            if (m_style.storesTypeCodes) m_json.numbers["dtype"].push_back(codeOfType(m_graph.dialect, fact.dtype));
            for (auto& [name, numbers] : noted)
                if (const std::string* text = noteOn(value, name)) numbers.push_back(toInteger(*text));
        }
        if (!anyLayout) m_json.layouts.clear();
        for (auto& [name, numbers] : noted)
            if (!numbers.empty() && numbers.size() == m_flat.size()) m_json.numbers[name] = std::move(numbers);
    }

    const Graph& m_graph;
    const Topology m_topology;
    const SymbolJsonStyle m_style;
    const bool m_nested;
    SymbolJson m_json;
    std::vector<std::optional<SymbolJson::Entry>> m_entries;  ///< By value index.
    std::vector<std::size_t> m_numbers;                       ///< By node index.
    std::vector<ValueId> m_flat;
    std::size_t m_nextValue = 0;
};

std::vector<NamedWeight> arraysToSave(const Graph& graph, Strings& notes) {
    const std::vector<PortSpec::Role> roles = variableRoles(graph);
    const Topology topology(graph);
    const auto read = [&](ValueId id) { return !topology.uses(id).empty(); };
    std::vector<NamedWeight> arrays;
    std::map<std::string, WeightPtr> byName;
    std::size_t missing = 0;
    for (const ValueId id : graph.values()) {
        const Value& value = graph.value(id);
        if (value.kind != Value::Kind::Weight) continue;
        if (!value.weight || !value.weight->available()) {
            missing += read(id) ? 1 : 0;
            continue;
        }
        if (const auto [saved, added] = byName.emplace(value.name, value.weight); !added) {
            if (saved->second != value.weight && saved->second->load() != value.weight->load())
                throw Error(
                    "two different weights are named '{}', which a parameter file cannot tell apart; rename one",
                    value.name);
            continue;
        }
        const std::string* kind = noteOn(value, arrayKindKey);
        const bool auxiliary = roles[id.index()] == PortSpec::Role::Auxiliary || (kind && *kind == "aux");
        arrays.push_back({(graph.dialect != "mxnet" ? "" : auxiliary ? "aux:" : "arg:") + value.name, value.weight});
    }
    if (missing > 0) notes.push_back(fmt::format("{} of its weights have no data, and are not written.", missing));
    return arrays;
}

bool needsGpu(const SymbolJson::Item& item) {
    const auto channelsLast = [](const auto& attribute) {
        return attribute.first == "layout" && attribute.second.ends_with('C');
    };
    return item.op.ends_with("onvolution") && std::ranges::any_of(item.attributes, channelsLast);
}

}  // namespace

ExportReport writeNnvm(const Model& model, const std::filesystem::path& path, bool preview, const Progress& progress) {
    const Graph& graph = *model.graph;
    ExportReport report;
    const SymbolJson json = SymbolJsonBuilder(graph, false).build();
    const std::vector<NamedWeight> arrays = arraysToSave(graph, report.notes);
    if (const auto count = std::ranges::count_if(json.nodes, needsGpu); count > 0)
        report.notes.push_back(fmt::format(
            "MXNet loads this model anywhere, but runs channels-last convolution (it has {}) only on a GPU.", count));

    const auto original = std::ranges::find(model.metadata, weightFileKey, &Metadata::value_type::first);
    const auto weightFile = weightFileFor(path, original == model.metadata.end() ? "" : original->second);
    if (weightFile == path)
        throw Error("{}: that name is for the weights; the graph's should end in .json", path.string());
    if (!arrays.empty()) Destination(model, path).requireAllowsWeights(weightFile);
    for (const auto& other : usualWeightFiles(path)) {
        if (other == weightFile && !arrays.empty()) continue;
        report.notes.push_back(
            fmt::format("{} lies beside it and is not of this export, so choose the weights when opening it.",
                        other.filename().string()));
        break;
    }
    if (preview) return report;

    progress.checkpoint();
    AtomicFile graphFile(path);
    graphFile.write(printSymbolJson(json));
    report.files.push_back(path);
    std::optional<AtomicFile> paramsFile;
    if (!arrays.empty()) {
        AtomicFile& file = paramsFile.emplace(weightFile);
        graph.dialect == "mxnet" ? writeMxnetParams(file, arrays, hasNumpyShapes(graph.version))
                                 : writeTvmParams(file, arrays);
        progress.checkpoint();
        report.files.push_back(weightFile);
    }
    commitExport(model, graphFile, paramsFile ? &*paramsFile : nullptr);
    return report;
}

}  // namespace graphstep
