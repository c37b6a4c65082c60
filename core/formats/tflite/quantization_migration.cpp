#include "core/formats/tflite/quantization_migration.h"

#include "core/formats/binding/quantization_attributes.h"
#include "core/formats/tflite/port_notes.h"
#include "core/formats/tflite/tensors.h"
#include "core/ir/error.h"
#include "core/ir/topology.h"

#include <unordered_set>

namespace graphstep::tflite {
namespace {

bool isRepeatedQuantization(const Attribute& attribute) {
    return quantizationAttribute(attribute.name).has_value();
}

class QuantizationMigration {
public:
    explicit QuantizationMigration(Graph& graph) : m_graph(graph) {}

    void run() {
        for (const ValueId id : m_graph.values())
            if (noteOf(m_graph.value(id), "scale")) migrateRecord(m_graph.value(id));
        std::vector<NodeId> nodes = m_graph.nodes();
        std::erase_if(nodes, [&](NodeId id) {
            const Source& source = *m_graph.node(id).source;
            return source.dialect != "tflite" || std::ranges::none_of(source.attributes, isRepeatedQuantization);
        });
        if (nodes.empty()) return;
        // Producers go first, so that it is a reader that gives way.
        for (const auto migrate : {&QuantizationMigration::migrateOutputs, &QuantizationMigration::migrateInputs})
            for (const NodeId id : nodes) {
                try {
                    (this->*migrate)(id);
                } catch (const Error& error) {
                    throw Error("the quantization at the node '{}': {}", m_graph.node(id).label(), error.what());
                }
            }
        for (const NodeId id : nodes) dropAttributes(m_graph.node(id));
        passThroughTransforms();
    }

private:
    static void migrateRecord(Value& value) {
        Source record = *value.source;
        if (!value.quantization) value.quantization = notedQuantization(record, "");
        for (const char* name : {"scale", "zero_point", "axis"}) record.erase(name);
        value.source = record.attributes.empty() ? nullptr : std::make_shared<const Source>(std::move(record));
    }

    void migrateOutputs(NodeId id) {
        const Node& node = m_graph.node(id);
        for (std::size_t port = 0; port < node.outputs.size(); ++port) {
            if (!node.outputs[port]) continue;
            if (const DType dtype = notedType(*node.source, outputPrefix(port)); dtype != DType::Unknown)
                m_graph.value(node.outputs[port]).stored.dtype = dtype;
            adopt(node.outputs[port], *node.source, outputPrefix(port));
        }
    }

    void migrateInputs(NodeId id) {
        const auto source = m_graph.node(id).source;
        for (std::size_t port = 0; port < m_graph.node(id).inputs.size(); ++port) {
            ValueId input = m_graph.node(id).inputs[port];
            if (!input) continue;
            const QuantizationPtr noted = notedQuantization(*source, inputPrefix(port));
            if (noted && m_adopted.contains(input) && !sameQuantization(noted, m_graph.value(input).quantization)) {
                input = copyOf(input);
                m_graph.node(id).inputs[port] = input;
            }
            adopt(input, *source, inputPrefix(port));
        }
    }

    /// What a node says wins over the tensor's record, which an edit did not change.
    void adopt(ValueId id, const Source& source, const std::string& prefix) {
        Value& value = m_graph.value(id);
        if (const AttributeValue* details = source.find(prefix + detailsNote)) addNote(value, detailsNote, *details);
        if (QuantizationPtr noted = notedQuantization(source, prefix)) {
            value.quantization = std::move(noted);
            m_adopted.insert(id);
        }
    }

    /// A second weight, or the result of a BITCAST to the same type, which ignores scales.
    ValueId copyOf(ValueId id) {
        const Value original = m_graph.value(id);
        if (!m_names) m_names.emplace(m_graph);
        const std::string name = m_names->fresh(original.name + "_rescaled");
        const bool isWeight = original.kind == Value::Kind::Weight;
        const ValueId copy = m_graph.addValue(isWeight ? original : Value{.stored = original.stored});
        m_graph.value(copy).name = name;
        if (isWeight) return copy;
        if (original.stored.dtype == DType::Unknown)
            throw Error("it gives '{}' another scale than an earlier node does, so that tensor needs a dtype",
                        original.name);
        Source source{.dialect = "tflite", .type = "BITCAST"};
        source.set(outputPrefix(0) + "dtype", original.stored.dtype);
        m_graph.addNode(
            {.inputs = {id}, .outputs = {copy}, .source = std::make_shared<const Source>(std::move(source))});
        return copy;
    }

    static void dropAttributes(Node& node) {
        Source source = *node.source;
        std::erase_if(source.attributes, isRepeatedQuantization);
        for (std::size_t port = 0; !takesTypeFromOutput(source.type) && port < node.outputs.size(); ++port)
            source.erase(outputPrefix(port) + "dtype");
        node.source = std::make_shared<const Source>(std::move(source));
    }

    /// What CorrectLayout inserted had no such attributes.
    void passThroughTransforms() {
        const Topology topology(m_graph);
        for (const NodeId id : topology.order())
            if (const Node& node = m_graph.node(id); node.transform && !m_graph.value(node.outputs[0]).quantization)
                m_graph.value(node.outputs[0]).quantization =
                    relaidQuantization(m_graph.value(node.inputs[0]).quantization, *node.transform);
    }

    Graph& m_graph;
    std::unordered_set<ValueId> m_adopted;
    std::optional<NameSupply> m_names;
};

}  // namespace

void migrateQuantization(Graph& graph) {
    QuantizationMigration(graph).run();
}

}  // namespace graphstep::tflite
