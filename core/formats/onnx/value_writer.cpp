#include "core/formats/onnx/value_writer.h"

#include "core/formats/onnx/schema.h"
#include "core/ir/error.h"
#include "core/ir/input_default.h"

namespace graphstep::onnx {
namespace {

class ValueWriter {
public:
    ValueWriter(Writing& writing, const Graph& graph, const Strings& names, wire::Message& message)
        : m_writing(writing), m_graph(graph), m_names(names), m_message(message), m_listed(graph.valueCount()) {
        for (const ValueId id : graph.values()) m_byName.emplace(names[id.index()], id);
    }

    void writeWeights() {
        for (const ValueId id : m_graph.values()) {
            if (!isInitializer(id)) continue;
            const Weight& weight = *m_graph.value(id).weight;
            try {
                m_message.message(m_writing.tensors.staysSparse(weight) ? graph_field::SparseInitializer
                                                                        : graph_field::Initializer,
                                  m_writing.tensors.write(weight, m_names[id.index()]));
            } catch (const Error& error) {
                throw Error("the weight '{}': {}", m_graph.value(id).name, error.what());
            }
        }
    }

    /// Weights that the file lists among the inputs keep their places.
    void writeInputs(bool nested) {
        auto next = m_graph.inputs.begin();
        const auto addInput = [&](ValueId id) {
            if (add(graph_field::Input, id, ownRecord(id)) && !nested) m_writing.inputTypesChanged = true;
        };
        for (const std::string_view record : recorded(graph_field::Input)) {
            if (const ValueId id = describedBy(record); id && isInitializer(id)) {
                if (m_writing.weightInputs != Writing::WeightInputs::None) add(graph_field::Input, id, record);
            } else if (next != m_graph.inputs.end()) {
                addInput(*next++);
            }
        }
        std::for_each(next, m_graph.inputs.end(), addInput);
        for (const ValueId id : m_graph.values()) {
            if (m_graph.value(id).kind != Value::Kind::Weight || m_listed[id.index()]) continue;
            if (!isInitializer(id)) {
                if (nested) throw Error("the weight '{}' has no data", m_graph.value(id).name);
                ++m_writing.weightsAsInputs;
            }
            if (isInputDefault(m_graph.value(id)) && !nested)
                add(graph_field::Input, id, ownRecord(id));
            else if (!isInitializer(id) || m_writing.weightInputs == Writing::WeightInputs::All)
                add(graph_field::Input, id, {});
        }
    }

    void writeOutputs() {
        const auto records = recorded(graph_field::Output);
        for (std::size_t index = 0; index < m_graph.outputs.size(); ++index) {
            const ValueId id = m_graph.outputs[index];
            const bool same = index < records.size() && describedBy(records[index]) == id;
            add(graph_field::Output, id, same ? records[index] : ownRecord(id));
        }
    }

    void writeTypes() {
        std::vector<bool> done(m_graph.valueCount());
        for (const std::string_view record : recorded(graph_field::ValueInfo))
            if (const ValueId id = describedBy(record); id && !done[id.index()]) {
                done[id.index()] = true;
                add(graph_field::ValueInfo, id, record);
            }
        for (const ValueId id : m_graph.values())
            if (m_graph.value(id).producer && !done[id.index()] && !m_listed[id.index()] && !mayBeOptional(id))
                add(graph_field::ValueInfo, id, ownRecord(id));
    }

    void writeAnnotations() {
        for (const std::string_view record : recorded(graph_field::Annotation))
            if (m_byName.contains(wire::bytesAt(record, annotation_field::Tensor)))
                m_message.bytes(graph_field::Annotation, record);
    }

private:
    bool isInitializer(ValueId id) const {
        const Value& value = m_graph.value(id);
        return value.kind == Value::Kind::Weight && value.weight && m_writing.tensors.canWrite(*value.weight);
    }

    /// A fact does not say whether its value is optional, and a wrong type is worse than none.
    bool mayBeOptional(ValueId id) const {
        const Source& producer = *m_graph.node(m_graph.value(id).producer).source;
        return m_writing.needs.optionals &&
               (producer.type == "Optional" || producer.type == "Identity" || !producer.regions().empty());
    }

    std::vector<std::string_view> recorded(std::uint32_t number) const {
        std::vector<std::string_view> records;
        for (const wire::Field& field : wire::Fields(m_graph.record.text()))
            if (field.number == number) records.push_back(field.bytes());
        return records;
    }

    ValueId describedBy(std::string_view record) const {
        const auto found = m_byName.find(wire::bytesAt(record, value_field::Name));
        return found == m_byName.end() ? ValueId() : found->second;
    }

    std::string_view ownRecord(ValueId id) const {
        const auto& source = m_graph.value(id).source;
        return source && source->dialect == "onnx" ? source->record.text() : "";
    }

    /// Writes the value's name and type over `record`. True if the type is another than the record's.
    bool add(std::uint32_t number, ValueId id, std::string_view record) {
        const Value& value = m_graph.value(id);
        const std::string_view previous = wire::bytesAt(record, value_field::Type);
        const Fact before = m_writing.types.read(previous);
        Fact now = value.weight ? Fact::of(value.weight->dtype, value.weight->extents) : value.stored;
        if (isInputDefault(value)) now.shape = shapeOfDefaultedInput(value);
        if (now.dtype == DType::Unknown) now.dtype = before.dtype;
        const wire::Message type = m_writing.types.write(now, previous);
        const bool retyped = type.text() != m_writing.types.write(before, previous).text();
        if (number != graph_field::ValueInfo)
            m_listed[id.index()] = true;
        else if (type.size() == 0 && (retyped || previous.empty()))
            return false;

        wire::Message entry;
        entry.bytes(value_field::Name, m_names[id.index()]);
        if (retyped && type.size() > 0) entry.message(value_field::Type, type);
        for (const wire::Field& field : wire::Fields(record))
            if (field.number != value_field::Name && (field.number != value_field::Type || !retyped)) entry.copy(field);
        m_message.message(number, entry);
        return retyped;
    }

    Writing& m_writing;
    const Graph& m_graph;
    const Strings& m_names;
    wire::Message& m_message;
    std::unordered_map<std::string_view, ValueId> m_byName;
    std::vector<bool> m_listed;  ///< As an input or output.
};

}  // namespace

void writeValues(Writing& writing, const Graph& graph, const Strings& names, bool nested, wire::Message& message) {
    using namespace graph_field;
    ValueWriter writer(writing, graph, names, message);
    if (writing.changed)
        message.bytes(Name, graph.name.empty() ? "graph" : graph.name);
    else if (hasField(graph.record.text(), Name))
        message.bytes(Name, graph.name);
    writer.writeWeights();
    if (!writing.changed) {
        message.copyExcept(graph.record, {graph_field::Node, Name, Initializer, SparseInitializer});
        return;
    }
    writer.writeInputs(nested);
    writer.writeOutputs();
    // No pass renews the types inside a region, and they were written for the old inputs.
    if (!nested || !writing.inputTypesChanged) writer.writeTypes();
    writer.writeAnnotations();
    message.copyExcept(graph.record,
                       {graph_field::Node, Name, Initializer, SparseInitializer, Input, Output, ValueInfo, Annotation});
}

}  // namespace graphstep::onnx
