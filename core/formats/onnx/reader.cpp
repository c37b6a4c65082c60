#include "core/formats/onnx/blocked_channels.h"
#include "core/formats/onnx/dialect.h"
#include "core/formats/onnx/graph_reader.h"
#include "core/formats/onnx/onnx.h"
#include "core/formats/onnx/schema.h"

namespace graphstep::onnx {
namespace {

std::optional<wire::Field::Encoding> encodingOfModelField(std::uint32_t number) {
    using namespace model_field;
    if (number == IrVersion || number == Version) return wire::Field::Encoding::Varint;
    if ((number >= Producer && number <= Opset) || number == model_field::Metadata || number == Training ||
        number == Function || number == Configuration)
        return wire::Field::Encoding::Delimited;
    return std::nullopt;
}

void addModelMetadata(Metadata& metadata, const wire::Field& field) {
    const auto add = [&](std::string_view key, std::string_view text) {
        if (!text.empty()) metadata.emplace_back(key, text);
    };
    switch (field.number) {
    case model_field::IrVersion: return add("IR version", std::to_string(field.integer()));
    case model_field::Producer: return add("producer", field.bytes());
    case model_field::ProducerVersion: return add("producer version", field.bytes());
    case model_field::Domain: return add("domain", field.bytes());
    case model_field::Version: return add("model version", field.integer() == 0 ? "" : std::to_string(field.integer()));
    case model_field::Doc: return add("doc", field.bytes());
    case model_field::Metadata:
        return add(wire::bytesAt(field.bytes(), entry_field::Key), wire::bytesAt(field.bytes(), entry_field::Value));
    default: return;
    }
}

void settleDefaultOpset(Model& model) {
    if (model.opsets.empty() && wire::integerAt(model.record.text(), model_field::IrVersion) < firstIrWithOpsets)
        model.opsets[""] = 1;
    if (model.opsets.empty())
        model.warnings.push_back(fmt::format(
            "The file names no operator set, so it may be truncated. Opset {} is assumed.", newestOnnxOpset));
    if (const int version = model.opsets.emplace("", newestOnnxOpset).first->second; version > newestOnnxOpset)
        model.warnings.push_back(
            fmt::format("Opset {} is newer than graphstep knows ({}), so its operators are neither inferred nor run.",
                        version, newestOnnxOpset));
}

}  // namespace
}  // namespace graphstep::onnx

namespace graphstep {

bool looksLikeOnnx(std::string_view bytes) {
    using namespace onnx;
    // Every writer starts with the IR version, but the encoding allows any order.
    const bool startsRight = bytes.starts_with('\x08') && (bytes.size() == 1 || (bytes[1] > 0 && bytes[1] < 64));
    try {
        for (wire::Fields fields(bytes); fields != nullptr; ++fields) {
            const wire::Field& field = *fields;
            if (encodingOfModelField(field.number) != field.encoding) return false;
            // Where we have the producer's name, TensorFlow's SavedModel has a message.
            if (field.number == model_field::Producer && field.payload.starts_with('\n')) return false;
            if (field.number == model_field::Graph) return true;
        }
    } catch (const Error& error) {
        return startsRight && std::string_view(error.what()).starts_with("truncated");
    }
    return startsRight;
}

void readOnnx(Model& model, const LoadOptions& options, const Progress& progress) {
    using namespace onnx;
    ReadContext reading{.file = model.record,
                        .tensors = TensorReader(model.path, options.weights),
                        .types = Types(),
                        .progress = progress,
                        .rules = model.rules.get()};
    std::optional<std::string_view> graphRecord;
    std::string_view layouts;
    for (const wire::Field& field : wire::Fields(model.record.text())) {
        if (field.number == model_field::Graph) graphRecord = field.bytes();
        if (field.number == model_field::Opset) addOpset(model.opsets, field.bytes());
        if (field.number == model_field::Function) reading.functions[keyOfFunction(field.bytes())] = field.bytes();
        if (field.number == model_field::Metadata && wire::bytesAt(field.bytes(), entry_field::Key) == layoutsKey)
            layouts = wire::bytesAt(field.bytes(), entry_field::Value);
        else
            addModelMetadata(model.metadata, field);
    }
    if (!graphRecord) throw Error("truncated: it ends before its graph");
    settleDefaultOpset(model);
    reading.types = Types(*graphRecord);
    Graph graph = readMainGraph(reading, *graphRecord, model.opsets);
    try {
        if (!layouts.empty()) restoreStoredLayouts(graph, layouts);
    } catch (const Error& error) {
        model.warnings.push_back(fmt::format("The stored layouts are ignored: {}", error.what()));
    }
    if (std::optional<std::string> doubt = settleBlockSize(graph)) model.warnings.push_back(std::move(*doubt));
    model.format = "onnx";
    model.graph = std::make_shared<const Graph>(std::move(graph));
    for (const auto& warnings : {reading.tensors.warnings(), reading.warnings})
        model.warnings.insert(model.warnings.end(), warnings.begin(), warnings.end());
}

}  // namespace graphstep
