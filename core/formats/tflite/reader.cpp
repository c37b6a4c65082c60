#include "core/formats/tflite/schema.h"
#include "core/formats/tflite/subgraph_reader.h"
#include "core/formats/tflite/tflite.h"
#include "core/ir/error.h"

namespace graphstep {

bool looksLikeTflite(std::string_view bytes) {
    return bytes.size() >= 8 && bytes.substr(4, 4) == tflite::fileIdentifier;
}

void readTflite(Model& model, const LoadOptions& options, const Progress& progress) {
    using namespace tflite;
    if (!options.weights.empty()) throw Error("a TFLite file holds its own weights, so it takes no file of them");
    if (const std::int64_t version = FlatTable(model.record).integer(model_field::Version, DType::UInt32);
        version != schemaVersion)
        throw Error("this is version {} of the TFLite format, and graphstep reads version {}", version, schemaVersion);
    const Envelope envelope(model.record);
    model.format = "tflite";
    model.metadata = envelope.summary();
    std::erase_if(model.metadata, [](const auto& entry) { return entry.first == layoutsEntry; });
    model.graph = std::make_shared<const Graph>(readMainGraph(model, envelope, progress));
    for (const ValueId id : model.graph->values()) {
        const Value& value = model.graph->value(id);
        if (!value.weight || value.weight->available()) continue;
        model.warnings.push_back(
            fmt::format("Some weights have no data, such as '{}': {}.", value.name, value.weight->missing));
        break;
    }
}

}  // namespace graphstep
