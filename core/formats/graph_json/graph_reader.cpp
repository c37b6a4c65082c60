#include "core/formats/graph_json/graph_reader.h"

#include "core/base/limits.h"
#include "core/formats/binding/binding.h"
#include "core/formats/dialects.h"
#include "core/formats/graph_json/census.h"
#include "core/formats/graph_json/spelling.h"
#include "core/ir/block.h"
#include "core/ir/node_builder.h"

#include "core/formats/tflite/quantization_migration.h"
#include <set>

namespace graphstep::graph_json {
namespace {

int readVersion(const Json& entry, int fallback) {
    const Json* version = entry.find("version");
    if (version && (version->integer() < 0 || version->integer() >= INT_MAX)) throw version->expected("a version");
    return version ? static_cast<int>(version->integer()) : fallback;
}

Strings readTexts(const std::vector<Json>& items) {
    Strings texts;
    texts.reserve(items.size());
    for (const Json& item : items) texts.push_back(item.text());
    return texts;
}

class GraphReader {
public:
    GraphReader(ReadContext& reading, const Graph* outer, int depth) : m_reading(reading), m_depth(depth) {
        m_graph.dialect = outer ? outer->dialect : "onnx";
        const auto opset = reading.model.opsets.find("");
        m_graph.version = outer ? outer->version : opset == reading.model.opsets.end() ? 0 : opset->second;
    }

    Graph read(const Json& json) {
        if (m_depth > 0)
            json.allowOnly(
                "name, dialect, version, inputs, weights, captures, undefined, nodes, outputs, tensors, instances");
        m_graph.name = json.textAt("name");
        m_graph.dialect = json.textAt("dialect", m_graph.dialect);
        if (!dialectNamed(m_graph.dialect))
            throw json["dialect"].expected(fmt::format("one of {}", fmt::join(dialectNames(), ", ")));
        m_graph.version = readVersion(json, m_graph.version);

        BlockScope scope(m_graph, {});
        addVariables(json, scope);
        addNodes(json["nodes"], scope, m_depth == 0 && !json.find("weights"));
        for (const Json& output : json["outputs"].items()) m_graph.outputs.push_back(fetch(scope, output));
        for (const Json& entry : json.membersAt("tensors")) {
            entry.allowOnly("dtype, shape, items, layout, name, quantization, variable");
            describe(entry.blamed([&] { return scope.fetch(entry.key()); }), entry);
        }
        for (const Json& entry : json.itemsAt("instances")) addRecordedInstance(entry, scope);
        json.blamed([&] { tflite::migrateQuantization(m_graph); });
        bindGraph(m_graph, m_reading.model.rules.get());
        return std::move(m_graph);
    }

private:
    ValueId fetch(BlockScope& scope, const Json& name) const {
        if (!name.is(Json::Kind::Text)) throw name.expected("a tensor's name");
        try {
            return scope.fetch(name.text());
        } catch (const Error& error) {
            const bool lacksWeights = (m_reading.root.find("weights_file") || !m_reading.root.find("weights")) &&
                                      !m_reading.whyNoTensors.empty();
            throw name.error(fmt::format("{}{}", error.what(),
                                         m_depth > 0    ? "; a subgraph sees only the outer tensors in its 'captures'"
                                         : lacksWeights ? ". If it is a weight: " + m_reading.whyNoTensors
                                                        : ""));
        }
    }

    ValueId define(BlockScope& scope, const Json& place, const std::string& key, Value::Kind kind) {
        const ValueId id = m_graph.addValue({.name = scope.qualified(key), .kind = kind});
        place.blamed([&] { scope.offer({{key, id}}); });
        return id;
    }

    void describe(ValueId id, const Json& entry) {
        Value& value = m_graph.value(id);
        value.name = entry.textAt("name", value.name);
        value.stored = readFact(entry);
        if (const Json* layout = entry.find("layout")) value.storedLayout = readLayout(*layout);
        if (const Json* quantization = entry.find("quantization")) value.quantization = readQuantization(*quantization);
        const Json* variable = entry.find("variable");
        if (!variable) return;
        variable->allowOnly("op, dialect, domain, version, attrs, metadata, record");
        Source source = readSource(*variable);
        for (const Json& attribute : variable->membersAt("attrs"))
            source.attributes.push_back(attribute.is(Json::Kind::Object) && attribute.find("dtype")
                                            ? readAttribute(attribute, source)
                                            : Attribute{attribute.key(), readPlainValue(attribute, false)});
        if (const Json* record = variable->find("record")) source.record = readHex(*record);
        value.source = std::make_shared<const Source>(std::move(source));
    }

    void addVariables(const Json& json, BlockScope& scope) {
        for (const Json& entry : inOrderOfPosition(json.membersAt("inputs"))) {
            entry.allowOnly("dtype, shape, items, layout, position, name, quantization, variable");
            m_graph.inputs.push_back(define(scope, entry, entry.key(), Value::Kind::Input));
            describe(m_graph.inputs.back(), entry);
        }
        for (const Json& entry : json.membersAt("weights")) {
            entry.allowOnly("dtype, shape, data, tensor, missing, layout, name, quantization, variable");
            const ValueId id = define(scope, entry, entry.key(), Value::Kind::Weight);
            describe(id, entry);
            m_graph.value(id).weight = readWeight(m_reading, entry);
        }
        for (const Json& name : json.itemsAt("captures"))
            m_graph.captures.push_back(define(scope, name, name.text(), Value::Kind::Captured));
        for (const Json& name : json.itemsAt("undefined")) define(scope, name, name.text(), Value::Kind::Computed);
    }

    /// Every operator's outputs exist before any input is looked up, so the nodes may stand in any order.
    void addNodes(const Json& list, BlockScope& scope, bool withUndeclaredWeights) {
        const std::vector<Json>& entries = list.items();
        std::vector<Node> nodes(entries.size());
        std::vector<Source> sources(entries.size());
        std::set<std::string> instances;
        for (std::size_t index = 0; index < entries.size(); ++index) {
            const Json& entry = entries[index];
            if (!entry.find("block"))
                beginNode(entry, scope, nodes[index], sources[index]);
            else if (!instances.insert(entry["name"].text()).second)
                throw entry.error(fmt::format("there is already an instance named '{}'", entry["name"].text()));
        }
        if (withUndeclaredWeights) addUndeclaredWeights(list, scope);

        std::vector<NodeId> ids(entries.size());
        for (std::size_t index = 0; index < entries.size(); ++index) {
            m_reading.progress.checkpoint();
            if (entries[index].find("block")) {
                addInstance(entries[index], scope);
                continue;
            }
            finishNode(entries[index], scope, nodes[index], std::move(sources[index]));
            ids[index] = m_graph.addNode(std::move(nodes[index]));
        }
        addControlInputs(entries, ids);
    }

    void addUndeclaredWeights(const Json& place, BlockScope& scope) {
        std::set<std::string> taken;
        for (const ValueId id : m_graph.values()) taken.insert(m_graph.value(id).name);
        for (const auto& [name, tensor] : m_reading.tensors)
            if (!taken.contains(name))
                m_graph.value(define(scope, place, name, Value::Kind::Weight)).weight = Weight::holding(tensor);
    }

    void addControlInputs(const std::vector<Json>& entries, const std::vector<NodeId>& ids) {
        std::multimap<std::string, NodeId> byName;
        for (std::size_t index = 0; index < entries.size(); ++index)
            if (ids[index]) byName.emplace(entries[index].textAt("name"), ids[index]);
        for (std::size_t index = 0; index < entries.size(); ++index)
            for (const Json& earlier : entries[index].itemsAt("after")) {
                NodeId id;
                if (earlier.is(Json::Kind::Text) && byName.count(earlier.text()) == 1)
                    id = byName.find(earlier.text())->second;
                if (earlier.is(Json::Kind::Integer) && earlier.integer() >= 0 && earlier.integer() < std::ssize(ids))
                    id = ids[earlier.integer()];
                if (!id) throw earlier.expected("the name or position of one operator among these nodes");
                m_graph.node(ids[index]).controlInputs.push_back(id);
            }
    }

    Source readSource(const Json& entry) const {
        const std::string& op = entry["op"].text();
        Source source = entry.find("dialect") ? Source{entry["dialect"].text(), entry.textAt("domain"), op}
                                              : sourceFor(op, m_graph.dialect);
        source.domain = entry.textAt("domain", source.domain);
        source.version = readVersion(entry, usualVersion(source, m_graph, m_reading.model));
        source.metadata = readMetadata(entry.find("metadata"));
        return source;
    }

    /// The ports of the row that covers a node, whatever its inputs turn out to be. Null if there is none.
    const Signature* signatureOf(const Source& source) const {
        const Node probe{.source = std::make_shared<const Source>(source)};
        if (const Binding* row = bindingOf(probe, {}, m_reading.model.rules.get())) return row->signature.get();
        return nullptr;
    }

    void beginNode(const Json& entry, BlockScope& scope, Node& node, Source& source) {
        if (!entry.find("op")) throw entry.error("expected the key 'op' or 'block' in this node");
        entry.allowOnly("name, op, inputs, attrs, outputs, after, dialect, domain, version, function, wrapping, "
                        "transform, scope, metadata");
        const std::string name = entry.find("outputs") ? entry.textAt("name") : entry["name"].text();
        node.name = name.empty() ? name : scope.qualified(name);
        node.scope = scope.path();
        std::ranges::move(readTexts(entry.itemsAt("scope")), std::back_inserter(node.scope));
        if (const Json* transform = entry.find("transform")) node.transform = readChange(*transform);
        source = readSource(entry);
        if (const Json* wrapping = entry.find("wrapping")) source.wrapping = readWrapping(*wrapping);
        for (const Json& attribute : entry.membersAt("attrs"))
            source.attributes.push_back(readAttribute(attribute, source));
        if (const Json* function = entry.find("function")) source.body = Region{functionNamed(*function)};

        const Json* outputs = entry.find("outputs");
        if (outputs && outputs->is(Json::Kind::List)) {
            for (const Json& output : outputs->items())
                node.outputs.push_back(output.is(Json::Kind::Null)
                                           ? ValueId()
                                           : define(scope, output, output.text(), Value::Kind::Computed));
            return;
        }
        const std::int64_t count = outputs ? outputs->integer() : entry.blamed([&] { return outputCountOf(source); });
        if (count < 0 || count > maxPorts)
            throw entry.error(fmt::format("a node has from 0 to {} outputs, not {}", maxPorts, count));
        entry.blamed([&] { countUnnamedOutputs(m_reading.unnamedOutputs, count, node.name); });
        for (std::int64_t index = 0; index < count; ++index)
            node.outputs.push_back(
                define(scope, entry, index == 0 ? name : fmt::format("{}:{}", name, index), Value::Kind::Computed));
    }

    std::int64_t outputCountOf(const Source& source) const {
        if (source.body) return std::ssize(source.body->graph->outputs);
        const Signature* signature = signatureOf(source);
        return signature ? usualOutputCount(*signature, source) : 1;
    }

    Attribute readAttribute(const Json& json, const Source& source) {
        if (json.is(Json::Kind::Object) && json.find("graph")) {
            json.allowOnly("graph");
            Graph nested = GraphReader(m_reading, &m_graph, m_depth + 1).read(json["graph"]);
            return {json.key(), Region{std::make_shared<const Graph>(std::move(nested))}};
        }
        if (json.is(Json::Kind::Object) && json.find("dtype")) {
            json.allowOnly("dtype, shape, data, tensor, missing");
            if (WeightPtr weight = readWeight(m_reading, json)) return {json.key(), std::move(weight)};
            throw json.error("expected the key 'data' in this tensor");
        }
        if (json.is(Json::Kind::Object) && json.find("record")) return {json.key(), {}, readHex(json["record"])};
        return {json.key(), readPlainValue(json, source.dialect == "onnx")};
    }

    GraphPtr functionNamed(const Json& name) {
        GraphPtr& function = m_reading.functions[name.text()];
        if (function) return function;
        const Json& definition = definitionOf(m_reading.root, "functions", name);
        if (const Json* captures = definition.find("captures")) throw captures->error("a function captures nothing");
        return function = std::make_shared<const Graph>(GraphReader(m_reading, &m_graph, m_depth + 1).read(definition));
    }

    void finishNode(const Json& entry, BlockScope& scope, Node& node, Source source) {
        const Json* inputs = entry.find("inputs");
        if (inputs && inputs->is(Json::Kind::Object))
            node.inputs = inputsByPort(*inputs, scope, source);
        else
            node.inputs = fetchAll(scope, entry.itemsAt("inputs"));
        if (node.transform && (node.inputs.empty() || !node.inputs[0] || node.outputs.empty() || !node.outputs[0]))
            throw entry["transform"].error("a transform needs an input and an output");
        for (Attribute& attribute : source.attributes) {
            auto* region = std::get_if<Region>(&attribute.value);
            if (!region) continue;
            for (const Json& name : entry["attrs"][attribute.name]["graph"].itemsAt("captures")) {
                const ValueId id = fetch(scope, name);
                const auto first = node.inputs.end() - node.captureCount;
                region->captures.push_back(static_cast<int>(std::find(first, node.inputs.end(), id) - first));
                if (region->captures.back() < node.captureCount) continue;
                node.inputs.push_back(id);
                ++node.captureCount;
            }
        }
        node.source = std::make_shared<const Source>(std::move(source));
    }

    std::vector<ValueId> fetchAll(BlockScope& scope, const std::vector<Json>& names) const {
        std::vector<ValueId> ids;
        ids.reserve(names.size());
        for (const Json& name : names) ids.push_back(name.is(Json::Kind::Null) ? ValueId() : fetch(scope, name));
        return ids;
    }

    std::vector<ValueId> inputsByPort(const Json& inputs, BlockScope& scope, const Source& source) const {
        const Signature* signature = signatureOf(source);
        if (!signature)
            throw inputs.error(
                fmt::format("the ports of {} are not known, so its inputs must be a list", source.qualifiedType()));
        const PortList& ports = signature->inputs;
        Strings names;
        for (const PortSpec& spec : ports.specs()) names.push_back(spec.name);
        for (const Json& port : inputs.members())
            if (std::ranges::count(names, port.key()) == 0)
                throw port.error(
                    fmt::format("{} has no input '{}'; it takes {}", source.type, port.key(), fmt::join(names, ", ")));
        std::vector<ValueId> ids;
        for (const PortSpec& spec : ports.specs()) {
            const Json* given = inputs.find(spec.name);
            if (&spec == ports.group())
                std::ranges::move(fetchAll(scope, inputs.itemsAt(spec.name)), std::back_inserter(ids));
            else
                ids.push_back(given && !given->is(Json::Kind::Null) ? fetch(scope, *given) : ValueId());
        }
        while (!ports.group() && !ids.empty() && !ids.back()) ids.pop_back();
        return ids;
    }

    void addInstance(const Json& entry, BlockScope& scope) {
        entry.allowOnly("name, block, inputs");
        const Json& block = definitionOf(m_reading.root, "blocks", entry["block"]);
        const std::string& name = entry["name"].text();
        KeyRemapping remapping;
        for (const Json& key : entry.membersAt("inputs")) remapping[key.key()] = key.text();
        entry.blamed([&] {
            BlockScope inner(scope, name, block.key(), std::move(remapping));
            addNodes(block["nodes"], inner, false);
            TensorDictionary returns;
            for (const Json& output : block.membersAt("outputs")) returns.add(output.key(), fetch(inner, output));
            inner.finish(returns);
            // A misspelt key would otherwise let the block read the outer tensor without a word.
            const auto& reads = m_graph.blocks.back().reads;
            for (const Json& key : entry.membersAt("inputs"))
                if (std::ranges::none_of(reads, [&](const auto& read) { return read.first == key.key(); }))
                    throw key.error(fmt::format("the block '{}' reads no key '{}'", block.key(), key.key()));
            for (const auto& [key, value] : returns.entries()) scope.offer({{fmt::format("{}.{}", name, key), value}});
        });
    }

    void addRecordedInstance(const Json& entry, BlockScope& scope) {
        entry.allowOnly("scope, block, reads, returns");
        BlockInstance instance{readTexts(entry["scope"].items()), entry["block"].text()};
        for (const Json& read : entry.membersAt("reads")) instance.reads.emplace_back(read.key(), fetch(scope, read));
        for (const Json& result : entry.membersAt("returns"))
            instance.returns.emplace_back(result.key(), fetch(scope, result));
        m_graph.blocks.push_back(std::move(instance));
    }

    ReadContext& m_reading;
    int m_depth;
    Graph m_graph;
};

}  // namespace

Graph readMainGraph(ReadContext& reading) {
    requireModestExpansion(reading.root);
    return GraphReader(reading, nullptr, 0).read(reading.root);
}

}  // namespace graphstep::graph_json
