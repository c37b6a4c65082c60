#include "core/formats/nnvm/graph_builder.h"

#include "core/base/limits.h"
#include "core/formats/dialects.h"
#include "core/formats/nnvm/dialect.h"
#include "core/formats/nnvm/mxnet_dialect.h"
#include "core/formats/nnvm/nnvm.h"
#include "core/formats/nnvm/variables.h"
#include "core/ops/shape/split.h"

#include <set>

namespace graphstep {
namespace {

struct SymbolReading {
    std::string dialect;
    int version = 0;
    const Dialect* rules = nullptr;
    Strings& warnings;
    const Progress& progress;
    std::size_t unnamedOutputs = 0;
};

class SymbolGraphBuilder {
public:
    SymbolGraphBuilder(const SymbolJson& json, SymbolReading& reading) : m_json(json), m_reading(reading) {}

    Graph build() {
        m_graph.dialect = m_reading.dialect;
        m_graph.version = m_reading.version;
        m_graph.record = SharedBytes::holding(m_json.record);
        for (const SymbolJson::Item& item : m_json.nodes) noteUses(item.inputs);
        noteUses(m_json.heads);
        for (const SymbolJson::Item& item : m_json.nodes) {
            m_reading.progress.advance(m_outputs.size(), m_json.nodes.size());
            try {
                item.isVariable() ? addVariable(item) : addOperator(item);
            } catch (const Error& error) {
                throw Error("node {} ('{}'): {}", &item - m_json.nodes.data(), item.name, error.what());
            }
        }
        connect();
        storeEntryLists();
        bindGraph(m_graph, m_reading.rules);
        return std::move(m_graph);
    }

private:
    void noteUses(const std::vector<SymbolJson::Entry>& entries) {
        for (const SymbolJson::Entry& entry : entries) {
            const SymbolJson::Item& producer = m_json.nodes[entry.node];
            const std::size_t count = producer.isVariable() ? 1 : producer.outputCount;
            if (entry.output >= (count == 0 ? maxPorts : count))
                throw Error("output {} of node {} ('{}') is read, but it has no such output", entry.output, entry.node,
                            producer.name);
            m_used.emplace(entry.node, entry.output);
        }
    }

    Source sourceOf(const SymbolJson::Item& item) {
        Source source{.dialect = m_reading.dialect, .type = item.op, .version = m_reading.version};
        source.record = SharedBytes::holding(item.record);
        for (const auto& [name, text] : item.attributes) source.attributes.push_back({name, text});
        for (std::size_t index = 0; index < item.subgraphs.size(); ++index) {
            Graph nested = SymbolGraphBuilder(item.subgraphs[index], m_reading).build();
            source.set(fmt::format("subgraph{}", index), Region{std::make_shared<const Graph>(std::move(nested))});
        }
        for (const std::size_t earlier : item.controlDeps)
            if (m_json.nodes[earlier].isVariable())
                source.metadata.emplace_back(afterVariableKey, m_json.nodes[earlier].name);
        return source;
    }

    void addVariable(const SymbolJson::Item& item) {
        const auto source = std::make_shared<const Source>(sourceOf(item));
        Fact declared;
        try {
            declared = declaredFact(*source);
        } catch (const Error& error) {
            m_reading.warnings.push_back(
                fmt::format("the shape or type of '{}' was ignored: {}", item.name, error.what()));
        }
        if (!item.controlDeps.empty())
            m_reading.warnings.push_back(
                fmt::format("the variable '{}' has control dependencies, which were dropped", item.name));
        const ValueId id = m_graph.addInput(item.name, declared);
        m_graph.value(id).source = source;
        m_outputs.push_back({id});
        m_nodes.emplace_back();
    }

    /// Files up to MXNet 0.8 leave out auxiliary inputs.
    void addImpliedStates(Node& node, const PortList& ports) {
        if (m_reading.dialect != "mxnet" || ports.group()) return;
        const auto& specs = ports.specs();
        while (node.inputs.size() < specs.size() && specs[node.inputs.size()].role == PortSpec::Role::Auxiliary)
            node.inputs.push_back(m_graph.addInput(node.name + "_" + specs[node.inputs.size()].name));
    }

    std::size_t outputCountOf(const SymbolJson::Item& item, const Node& node, const Binding* row) const {
        if (item.outputCount != 0) return item.outputCount;
        const auto next = m_used.lower_bound({m_outputs.size() + 1, 0});
        const bool read = next != m_used.begin() && std::prev(next)->first == m_outputs.size();
        std::int64_t declared = 1;
        if (row) declared = std::ranges::count(row->signature->outputs.specs(), PortSpec::Arity::One, &PortSpec::arity);
        const Meaning meaning = meaningOf(node, std::vector<WeightPtr>(node.inputs.size()), {}, m_reading.rules);
        if (const auto* split = meaning.op ? meaning.op->as<Split>() : nullptr)
            declared = split->parts.value_or(std::ssize(split->cuts) + 1);
        return std::max<std::size_t>(std::max<std::int64_t>(declared, 1), read ? std::prev(next)->second + 1 : 0);
    }

    void addOperator(const SymbolJson::Item& item) {
        // Until connect(), the inputs only say that they are there.
        Node node{.name = item.name, .inputs = std::vector(item.inputs.size(), ValueId(0))};
        node.source = std::make_shared<const Source>(sourceOf(item));
        const Binding* row = bindingOf(node, std::vector<WeightPtr>(node.inputs.size()), m_reading.rules);
        if (row) addImpliedStates(node, row->signature->inputs);
        const std::size_t count = outputCountOf(item, node, row);
        requireAtMost(count, "outputs", maxPorts);
        countUnnamedOutputs(m_reading.unnamedOutputs, count, item.name);

        for (std::size_t index = 0; index < count; ++index) {
            // MXNet's builds differ in their hidden outputs, which hold nothing outside training.
            const PortSpec* port = row ? row->signature->outputs.at(index, count) : nullptr;
            const bool hidden = m_reading.dialect == "mxnet" && row && (!port || port->role == PortSpec::Role::Hidden);
            if (hidden && !m_used.contains({m_outputs.size(), index}))
                node.outputs.emplace_back();
            else
                node.outputs.push_back(
                    m_graph.addValue({index == 0 ? item.name : fmt::format("{}:{}", item.name, index)}));
        }
        m_outputs.push_back(node.outputs);
        m_nodes.push_back(m_graph.addNode(std::move(node)));
    }

    void connect() {
        const auto valueAt = [&](const SymbolJson::Entry& entry) { return m_outputs[entry.node][entry.output]; };
        for (std::size_t index = 0; index < m_nodes.size(); ++index) {
            if (!m_nodes[index]) continue;
            Node& node = m_graph.node(m_nodes[index]);
            std::ranges::transform(m_json.nodes[index].inputs, node.inputs.begin(), valueAt);
            for (const std::size_t earlier : m_json.nodes[index].controlDeps)
                if (m_nodes[earlier]) node.controlInputs.push_back(m_nodes[earlier]);
        }
        std::ranges::transform(m_json.heads, std::back_inserter(m_graph.outputs), valueAt);
    }

    template <class List, class Store>
    void storeEntryList(std::string_view name, const List& list, Store store) {
        if (list.empty()) return;
        if (list.size() != m_entries.size()) {
            m_reading.warnings.push_back(
                fmt::format("the graph attribute '{}' has {} items for {} tensors and was ignored", name, list.size(),
                            m_entries.size()));
            return;
        }
        for (std::size_t index = 0; index < list.size(); ++index) {
            if (!m_entries[index]) continue;
            Value& value = m_graph.value(m_entries[index]);
            try {
                store(value, list[index]);
            } catch (const Error& error) {
                m_reading.warnings.push_back(
                    fmt::format("the stored {} of '{}' was ignored: {}", name, value.name, error.what()));
            }
        }
    }

    void storeEntryLists() {
        for (const std::vector<ValueId>& outputs : m_outputs)
            m_entries.insert(m_entries.end(), outputs.begin(), outputs.end());
        const bool compiled = !m_json.typeNames.empty();
        storeEntryList("shape", m_json.shapes, [&](Value& value, const Ints& sizes) {
            if (auto shape = shapeOfSpelling(sizes, compiled)) value.stored.shape = std::move(shape);
        });
        storeEntryList("layout", m_json.layouts,
                       [](Value& value, const std::string& text) { value.storedLayout = Layout(text); });
        for (const auto& list : m_json.numbers) {
            storeEntryList(list.first, list.second, [&](Value& value, std::int64_t number) {
                if (list.first == "dtype") {
                    value.stored.dtype = typeOfCode(m_reading.dialect, number);
                    return;
                }
                Source noted = value.source ? *value.source : Source{m_reading.dialect};
                noted.metadata.emplace_back(list.first, std::to_string(number));
                value.source = std::make_shared<const Source>(std::move(noted));
            });
        }
        storeEntryList("dltype", m_json.typeNames, [](Value& value, const std::string& name) {
            value.stored.dtype = name == "uint1" ? DType::Bool : dtypeNamed(name).value_or(DType::Unknown);
        });
    }

    const SymbolJson& m_json;
    SymbolReading& m_reading;
    Graph m_graph;
    std::set<std::pair<std::size_t, std::size_t>> m_used;
    /// By the file's node numbers, and then in one run.
    std::vector<NodeId> m_nodes;
    std::vector<std::vector<ValueId>> m_outputs;
    std::vector<ValueId> m_entries;
};

}  // namespace

std::string dialectOf(const SymbolJson& json) {
    if (json.mxnetVersion || json.firstGeneration) return "mxnet";
    std::ptrdiff_t lead = 0;
    for (const SymbolJson::Item& item : json.nodes) {
        lead += static_cast<int>(nnvmDialect().bindingsOf(item.op).empty()) -
                static_cast<int>(mxnetDialect().bindingsOf(item.op).empty());
        lead += std::ranges::count(item.attributes, "__shape__", &Metadata::value_type::first);
    }
    return lead > 0 ? "mxnet" : "nnvm";
}

Graph graphOf(const SymbolJson& json, const Dialect* rules, Strings& warnings, const Progress& progress) {
    SymbolReading reading{dialectOf(json), 0, rules, warnings, progress};
    if (reading.dialect == "mxnet")
        reading.version =
            json.mxnetVersion.value_or(json.firstGeneration ? 800 : 900) + (json.numpyShapes ? numpyShapesMark : 0);
    return SymbolGraphBuilder(json, reading).build();
}

}  // namespace graphstep
