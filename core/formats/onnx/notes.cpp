#include "core/formats/onnx/notes.h"

#include "core/formats/io/wire.h"
#include "core/formats/onnx/schema.h"

namespace graphstep {
namespace {

void addOnnxNotes(Metadata& notes, const SharedBytes& record, std::uint32_t doc, std::uint32_t metadata) {
    for (const wire::Field& field : wire::Fields(record.text())) {
        if (field.number == doc && !field.bytes().empty()) notes.emplace_back("doc", field.bytes());
        if (field.number == metadata)
            notes.emplace_back(wire::bytesAt(field.bytes(), onnx::entry_field::Key),
                               wire::bytesAt(field.bytes(), onnx::entry_field::Value));
    }
}

}  // namespace

Metadata onnxTensorNotes(const Value& value) {
    using namespace onnx;
    Metadata notes;
    if (value.source && value.source->dialect == "onnx") {
        addOnnxNotes(notes, value.source->record, value_field::Doc, value_field::Metadata);
        const std::string_view type = wire::bytesAt(value.source->record.text(), value_field::Type);
        if (const std::string_view meaning = wire::bytesAt(type, type_field::Denotation); !meaning.empty())
            notes.emplace_back("denotation", meaning);
    }
    if (value.weight) addOnnxNotes(notes, value.weight->record, tensor_field::Doc, tensor_field::Metadata);
    return notes;
}

Metadata onnxGraphNotes(const Graph& graph) {
    Metadata notes;
    addOnnxNotes(notes, graph.record, onnx::graph_field::Doc, onnx::graph_field::Metadata);
    return notes;
}

}  // namespace graphstep
