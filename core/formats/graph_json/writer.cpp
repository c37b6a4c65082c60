#include "core/formats/destination.h"
#include "core/formats/graph_json/graph_json.h"
#include "core/formats/graph_json/graph_reader.h"
#include "core/formats/graph_json/spelling.h"
#include "core/formats/io/source_files.h"
#include "core/formats/tensors/safetensors.h"
#include "core/formats/tflite/tflite.h"
#include "core/ir/node_builder.h"

#include <unordered_set>

namespace graphstep {
namespace graph_json {
namespace {

/// Hands out each key once.
class KeySupply {
public:
    bool take(const std::string& key) { return m_taken.insert(key).second; }
    std::string fresh(const std::string& wanted) {
        std::string key = wanted;
        while (!take(key)) key = fmt::format("{}#{}", wanted, ++m_renamed + 1);
        return key;
    }

private:
    std::unordered_set<std::string> m_taken;
    int m_renamed = 0;
};

/// What all the graphs of one export share.
struct Writing {
    const Model& model;
    const Progress& progress;
    std::vector<std::pair<std::string, WeightPtr>> stored;  ///< In the weights file.
    KeySupply storedKeys;
    int missingWeights = 0;
    Json functions{Json::Kind::Object};
    std::map<const Graph*, std::string> functionKeys;
    KeySupply functionNames;
};

Tensor load(const Weight& weight, const std::string& name) {
    try {
        return weight.load();
    } catch (const Error& error) {
        throw Error("the weight '{}': {}", name, error.what());
    }
}

class GraphWriter {
public:
    /// `captured` has the enclosing graph's key for each of this one's captures.
    GraphWriter(Writing& writing, const Graph& graph, const Strings& captured = {})
        : m_writing(writing), m_graph(graph), m_nodes(graph.nodes()), m_keys(graph.valueCount()) {
        KeySupply keys;
        for (std::size_t index = 0; index < captured.size(); ++index) {
            m_keys[graph.captures[index].index()] = captured[index];
            if (keys.take(captured[index])) m_captures.push_back(captured[index]);
        }
        for (const ValueId id : graph.values())
            if (graph.value(id).kind != Value::Kind::Captured) m_keys[id.index()] = keys.fresh(graph.value(id).name);
        for (const NodeId id : m_nodes) ++m_nodesNamed[graph.node(id).name];
    }

    /// What a nested graph shares with `outer` goes unsaid.
    void write(Json& json, const Graph* outer) {
        json.addIfAny("name", m_graph.name);
        if (m_graph.dialect != (outer ? outer->dialect : "onnx")) json.addIfAny("dialect", m_graph.dialect);
        if (m_graph.version != (outer ? outer->version : 0)) json.add("version", m_graph.version);
        Json inputs(Json::Kind::Object);
        Json weights(Json::Kind::Object);
        Json tensors(Json::Kind::Object);
        Json undefined(Json::Kind::List);
        for (std::int64_t position = 0; const ValueId id : m_graph.inputs) {
            Json input = describe(id);
            if (m_graph.inputs.size() > 1) input.add("position", position++);
            inputs.add(m_keys[id.index()], std::move(input));
        }
        for (const ValueId id : m_graph.values()) {
            const Value& value = m_graph.value(id);
            if (value.kind == Value::Kind::Weight) weights.add(m_keys[id.index()], describe(id));
            if (value.kind != Value::Kind::Computed) continue;
            tensors.addIfAny(m_keys[id.index()], describe(id));
            if (!value.producer || m_graph.node(value.producer).removed) undefined.add(m_keys[id.index()]);
        }
        json.addIfAny("inputs", std::move(inputs));
        // Without the key, every tensor of the weights file would be a weight of the main graph.
        if (!outer || !weights.empty()) json.add("weights", std::move(weights));
        json.addIfAny("captures", Json::listOf(m_captures)).addIfAny("undefined", std::move(undefined));

        Json nodes(Json::Kind::List);
        for (const NodeId id : m_nodes) {
            m_writing.progress.checkpoint();
            nodes.add(writeNode(m_graph.node(id)));
        }
        json.add("nodes", std::move(nodes)).add("outputs", keysOf(m_graph.outputs));
        json.addIfAny("tensors", std::move(tensors)).addIfAny("instances", writeInstances());
    }

private:
    Json keysOf(std::span<const ValueId> ids) const {
        Json list(Json::Kind::List);
        for (const ValueId id : ids) list.add(id ? Json(m_keys[id.index()]) : Json());
        return list;
    }

    Json describe(ValueId id) {
        const Value& value = m_graph.value(id);
        Json entry(Json::Kind::Object);
        if (value.name != m_keys[id.index()]) entry.add("name", value.name);
        if (value.kind == Value::Kind::Weight && value.weight)
            addWeight(entry, value.weight, m_keys[id.index()], true);
        else
            addFact(entry, value.stored);
        if (value.kind == Value::Kind::Weight && !value.weight) entry.add("data", Json());
        if (value.storedLayout.defined()) entry.add("layout", value.storedLayout.text());
        if (value.quantization) entry.add("quantization", jsonOf(*value.quantization));
        if (!value.source) return entry;

        const Source& source = *value.source;
        // An ONNX type that no fact can hold, such as a map, lives on in its record.
        const bool needsRecord = source.dialect == "onnx" && value.stored.dtype == DType::Unknown && !value.weight;
        if (source.type.empty() && source.attributes.empty() && source.metadata.empty() && !needsRecord) return entry;
        Json variable(Json::Kind::Object);
        Json attributes(Json::Kind::Object);
        addOperator(variable, source);
        for (const Attribute& attribute : source.attributes) {
            const auto* weight = std::get_if<WeightPtr>(&attribute.value);
            Json json = weight ? Json(Json::Kind::Object) : jsonOfPlain(attribute.value, false);
            if (weight) addWeight(json, *weight, fmt::format("{}.{}", value.name, attribute.name), false);
            attributes.add(attribute.name, std::move(json));
        }
        variable.addIfAny("attrs", std::move(attributes)).addIfAny("metadata", jsonOf(source.metadata));
        if (needsRecord) variable.addIfAny("record", hexOf(source.record));
        return entry.add("variable", std::move(variable));
    }

    void addWeight(Json& entry, const WeightPtr& weight, const std::string& name, bool nameIsKey) {
        constexpr std::int64_t mostInlineElements = 8;
        addFact(entry, Fact::of(weight->dtype, weight->extents));
        const DType dtype = weight->dtype;
        const bool readable =
            dtype == DType::Float32 || dtype == DType::Bool || (isInteger(dtype) && dtype != DType::UInt64);
        if (!weight->available()) {
            ++m_writing.missingWeights;
            entry.add("missing", weight->missing);
        } else if (dtype == DType::String || (readable && elementCount(weight->extents) <= mostInlineElements)) {
            entry.add("data", jsonOfElements(load(*weight, name)));
        } else {
            const auto& [key, held] = m_writing.stored.emplace_back(m_writing.storedKeys.fresh(name), weight);
            if (!nameIsKey || key != name) entry.add("tensor", key);
        }
    }

    void addOperator(Json& entry, const Source& source) const {
        const std::string op = (source.dialect == m_graph.dialect ? "" : source.dialect + ".") + source.qualifiedType();
        const Source read = sourceFor(op, m_graph.dialect);
        if (read.dialect == source.dialect && read.domain == source.domain && read.type == source.type)
            entry.add("op", op);
        else
            entry.add("op", source.type).add("dialect", source.dialect).addIfAny("domain", source.domain);
        if (source.version != usualVersion(source, m_graph, m_writing.model)) entry.add("version", source.version);
    }

    Json writeNode(const Node& node) {
        const Source& source = *node.source;
        Json entry(Json::Kind::Object);
        entry.addIfAny("name", node.name);
        addOperator(entry, source);
        if (source.body) entry.add("function", functionKey(node));
        entry.addIfAny("inputs", keysOf(std::span(node.inputs).first(node.portCount())));
        const bool hasOneOutput = !source.body && node.meaning.status == Meaning::Status::Whole &&
                                  usualOutputCount(*node.meaning.signature, source) == 1;
        if (!hasOneOutput || node.name.empty() || node.outputs.size() != 1 || !node.outputs[0] ||
            m_keys[node.outputs[0].index()] != node.name)
            entry.add("outputs", keysOf(node.outputs));

        Json attributes(Json::Kind::Object);
        KeySupply written;
        for (const Attribute& attribute : source.attributes)
            if (written.take(attribute.name)) attributes.add(attribute.name, writeAttribute(node, attribute));
        Json after(Json::Kind::List);
        for (const NodeId earlier : node.controlInputs) {
            if (m_graph.node(earlier).removed) continue;
            const std::string& name = m_graph.node(earlier).name;
            after.add(m_nodesNamed[name] == 1 ? Json(name)
                                              : Json(std::ranges::lower_bound(m_nodes, earlier) - m_nodes.begin()));
        }
        entry.addIfAny("attrs", std::move(attributes)).addIfAny("after", std::move(after));
        if (source.wrapping) entry.add("wrapping", jsonOf(*source.wrapping));
        if (node.transform) entry.add("transform", jsonOf(*node.transform));
        return entry.addIfAny("scope", Json::listOf(node.scope)).addIfAny("metadata", jsonOf(source.metadata));
    }

    Json writeAttribute(const Node& node, const Attribute& attribute) {
        Json json(Json::Kind::Object);
        if (const auto* weight = std::get_if<WeightPtr>(&attribute.value)) {
            addWeight(json, *weight, fmt::format("{}.{}", node.label(), attribute.name), false);
            return json;
        }
        if (const auto* region = std::get_if<Region>(&attribute.value)) {
            Strings captured;
            for (const int capture : region->captures)
                captured.push_back(m_keys[node.inputs.at(node.portCount() + capture).index()]);
            Json nested(Json::Kind::Object);
            GraphWriter(m_writing, *region->graph, captured).write(nested, &m_graph);
            return json.add("graph", std::move(nested));
        }
        const bool isOnnx = node.source->dialect == "onnx";
        if ((isOnnx || node.source->dialect == "tensorflow") && attribute.value.index() == 0 &&
            !attribute.record.bytes.empty())
            return json.add("record", hexOf(attribute.record));
        return jsonOfPlain(attribute.value, isOnnx);
    }

    std::string functionKey(const Node& call) {
        const Graph& body = *call.source->body->graph;
        if (const auto found = m_writing.functionKeys.find(&body); found != m_writing.functionKeys.end())
            return found->second;
        if (!body.captures.empty())
            throw Error("the node '{}' passes a graph to its function, which .graph.json cannot hold", call.label());
        std::string key = m_writing.functionKeys[&body] = m_writing.functionNames.fresh(call.source->type);
        Json function(Json::Kind::Object);
        GraphWriter(m_writing, body).write(function, &m_graph);
        m_writing.functions.add(key, std::move(function));
        return key;
    }

    Json writeInstances() const {
        const auto dictionary = [&](const std::vector<std::pair<std::string, ValueId>>& entries) {
            Json json(Json::Kind::Object);
            for (const auto& [key, id] : entries)
                if (id && !m_graph.value(id).removed) json.add(key, m_keys[id.index()]);
            return json;
        };
        Json list(Json::Kind::List);
        for (const BlockInstance& instance : m_graph.blocks)
            list.add(Json(Json::Kind::Object)
                         .add("scope", Json::listOf(instance.scope))
                         .add("block", instance.block)
                         .add("reads", dictionary(instance.reads))
                         .add("returns", dictionary(instance.returns)));
        return list;
    }

    Writing& m_writing;
    const Graph& m_graph;
    std::vector<NodeId> m_nodes;
    Strings m_keys;  ///< By value index. Unlike names, they are unique.
    Strings m_captures;
    std::unordered_map<std::string_view, int> m_nodesNamed;
};

/// Many folders hold a `model.safetensors` of their own, so only one that the destination names is replaced.
std::filesystem::path weightsPathFor(const Model& model, const std::filesystem::path& path) {
    const Destination destination(model, path);
    for (int serial = 1;; ++serial) {
        auto candidate = besideGraphJson(path, serial == 1 ? ".safetensors" : fmt::format(".{}.safetensors", serial));
        if (destination.allowsWeights(candidate)) return candidate;
    }
}

Json writeRoot(Writing& writing, const std::string& weightsFile) {
    const Model& model = writing.model;
    Json graph(Json::Kind::Object);
    GraphWriter(writing, *model.graph).write(graph, nullptr);
    Json opsets(Json::Kind::Object);
    for (const auto& [domain, version] : model.opsets)
        if (version > 0 && (!domain.empty() || model.graph->dialect != "onnx")) opsets.add(domain, version);

    Json root(Json::Kind::Object);
    root.add("graphstep", graphJsonVersion)
        .addIfAny("metadata", jsonOf(model.metadata))
        .addIfAny("opsets", std::move(opsets));
    if (looksLikeTflite(model.record.text())) {
        const SharedBytes bytes = tfliteEnvelope(model.record);
        const WeightPtr weight = Weight::holding(Tensor::over(DType::UInt8, {std::ssize(bytes.bytes)}, bytes));
        root.add("envelope", writing.stored.emplace_back(writing.storedKeys.fresh("envelope"), weight).first);
    }
    if (!writing.stored.empty()) root.add("weights_file", weightsFile);
    if (!model.rulesText.empty()) root.add("operators", Json::parse(model.rulesText)["operators"]);
    root.addIfAny("functions", std::move(writing.functions));
    for (const Json& member : graph.members()) root.add(member);
    return root;
}

}  // namespace
}  // namespace graph_json

ExportReport writeGraphJson(const Model& model, const std::filesystem::path& path, bool preview,
                            const Progress& progress) {
    using namespace graph_json;
    const std::filesystem::path weightsPath = weightsPathFor(model, path);
    Writing writing{model, progress};
    std::string text;
    try {
        text = writeRoot(writing, weightsPath.filename().string()).dump() + "\n";
    } catch (const Error& error) {
        throw Error("{}: {}", path.string(), error.what());
    }
    ExportReport report{{path}, {"The result is in graphstep's own format, which other runtimes do not read."}};
    if (!writing.stored.empty()) {
        report.files.push_back(weightsPath);
        report.notes.push_back(
            fmt::format("The weights are in {}, which must stay beside it.", weightsPath.filename().string()));
    }
    if (writing.missingWeights > 0)
        report.notes.push_back(
            fmt::format("Weights that have no data ({}) keep only their shapes.", writing.missingWeights));
    if (preview) return report;

    AtomicFile file(path);
    file.write(text);
    std::optional<AtomicFile> weightsFile;
    if (!writing.stored.empty()) {
        std::vector<NamedTensor> tensors;
        for (const auto& [key, weight] : writing.stored) {
            progress.advance(tensors.size(), writing.stored.size());
            tensors.push_back({key, load(*weight, key)});
        }
        writeSafetensors(weightsFile.emplace(weightsPath), tensors);
        progress.checkpoint();
    }
    commitExport(model, file, weightsFile ? &*weightsFile : nullptr);
    return report;
}

}  // namespace graphstep
