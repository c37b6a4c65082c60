#include "core/base/files.h"
#include "core/formats/io/source_files.h"
#include "core/formats/tflite/subgraph_reader.h"
#include "core/formats/tflite/subgraph_writer.h"
#include "core/formats/tflite/tflite.h"
#include "core/ir/error.h"

#include <fmt/format.h>

namespace graphstep::tflite {
namespace {

/// Drops the metadata that counts tensors or operators, whose numbers change, and says what else may be out of date.
void updateMetadata(Envelope& envelope, const std::string& layouts, Strings& notes) {
    std::erase_if(envelope.metadata, [&](const auto& entry) {
        const bool counts = entry.first == "OfflineMemoryAllocation" || entry.first == "model_control_dependencies";
        if (counts)
            notes.push_back(fmt::format("The metadata '{}' is left out, as it fits only the original.", entry.first));
        if (entry.first == "TFLITE_METADATA")
            notes.emplace_back(
                "The metadata 'TFLITE_METADATA' is kept as it was, so it describes the original's inputs and outputs.");
        return counts || entry.first == layoutsEntry;
    });
    if (!layouts.empty()) envelope.metadata.emplace_back(layoutsEntry, SharedBytes::holding(layouts));
}

}  // namespace
}  // namespace graphstep::tflite

namespace graphstep {

ExportReport writeTflite(const Model& model, const std::filesystem::path& path, bool preview,
                         const Progress& progress) {
    using namespace tflite;
    ExportReport report{{path}};
    const bool untouched = model.format == "tflite" && model.graph == model.loadedGraph;
    Envelope envelope;
    FileAssembly assembly;
    WrittenSubgraphs written;
    try {
        if (!looksLikeTflite(model.record.text()))
            envelope.signatures = {{.key = "serving_default"}};
        else if (!untouched)
            envelope = Envelope(model.record);
        if (!untouched) written = writeSubgraphs(assembly, *model.graph, envelope, progress);
    } catch (const Error& error) {
        throw Error("{}: {}", path.string(), error.what());
    }
    envelope.signatures = written.signatures;
    updateMetadata(envelope, written.layouts, report.notes);
    if (!written.customTypes.empty())
        report.notes.push_back(
            fmt::format("A runtime must provide the custom operators: {}.", fmt::join(written.customTypes, ", ")));
    if (preview) return report;

    AtomicFile file(path);
    if (untouched)
        file.write(model.record.bytes);
    else
        assembly.finish(envelope, written.subgraphs, [&](std::span<const std::byte> piece) {
            progress.checkpoint();
            file.write(piece);
        });
    commitExport(model, file);
    return report;
}

}  // namespace graphstep
