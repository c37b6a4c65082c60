#include "core/formats/model.h"

#include "core/base/mapping.h"
#include "core/formats/containers.h"
#include "core/formats/destination.h"
#include "core/formats/format.h"
#include "core/formats/graph_json/graph_json.h"
#include "core/formats/io/source_files.h"
#include "core/formats/mistakes.h"
#include "core/formats/rules.h"
#include "core/formats/tensorflow/text_format.h"
#include "core/ir/error.h"

namespace graphstep {
namespace {

ExportReport writeModel(const Model& model, const std::filesystem::path& path, bool preview, const Progress& progress) {
    requireUnchanged(model);
    Destination(model, path).requireSuitable();
    if (isGraphJsonPath(path)) return writeGraphJson(model, path, preview, progress);
    if (const Format* format = formatNamed(model.graph->dialect); format && format->write)
        return format->write(model, path, preview, progress);
    throw Error("{}: a graph of the dialect '{}' is written as .graph.json, or as ONNX or TFLite by Convert",
                path.string(), model.graph->dialect);
}

/// Returns false if the record is in no known format.
bool readRecord(Model& model, LoadOptions options, const Progress& progress) {
    const bool wasPacked = unpackContainer(model, options.part);
    const ModelParts members = model.parts;
    if (!members.open.empty()) options.part.clear();
    const bool isText = !formatOfBytes(model.record.text()) && tensorflow::looksLikeText(model.record.text());
    if (isText) model.record = SharedBytes::holding(tensorflow::binaryOfText(model.record.text()));
    const Format* format = formatOfBytes(model.record.text());
    if (!format) return false;
    const BurstOfReads burst;
    format->read(model, options, progress);
    if (!options.part.empty() && model.parts.open.empty())
        throw Error("it holds one model, so there is no '{}' to choose", options.part);
    if (!members.open.empty()) model.parts = members;
    model.isWholeFile = !wasPacked && !isText && format->write;
    return true;
}

}  // namespace

Model loadModel(const std::filesystem::path& path, const LoadOptions& options, const Progress& progress) {
    if (std::error_code ignored; is_directory(path, ignored)) {
        for (const char* name : {"saved_model.pb", "saved_model.pbtxt"})
            if (is_regular_file(path / name, ignored)) return loadModel(path / name, options, progress);
        if (const auto relative = whyNotAFrozenGraph(path, {})) throw Error("{}: {}", path.string(), *relative);
    }
    Model model{.path = path};
    const SourceFileLog log(model.files);
    model.record = mapFile(path);
    if (!options.rules.empty()) {
        const SharedBytes rules = mapFile(options.rules);
        try {
            addRules(model, rules.text());
        } catch (const Error& error) {
            throw Error("{}: {}", options.rules.string(), error.what());
        }
    }
    try {
        if (readRecord(model, options, progress)) {
            requireUnchanged(model);
            model.loadedGraph = model.graph;
            return model;
        }
    } catch (const Error& error) {
        requireUnchanged(model);
        throw Error("{}: {}{}", path.string(), error.what(), downloadHint(model.record.text()));
    }
    throw Error("{}: {}", path.string(), whyNotAModel(path, model.record.text()));
}

const std::string& choosePart(Model& model, ModelParts parts, const std::string& wanted) {
    if (!wanted.empty() && std::ranges::count(parts.names, wanted) == 0)
        throw Error("it has no {} '{}'; it has {}", parts.kind, wanted, fmt::join(parts.names, ", "));
    if (!wanted.empty()) parts.open = wanted;
    if (parts.open.empty()) {
        parts.open = parts.names.at(0);
        if (parts.names.size() > 1)
            model.warnings.push_back(fmt::format("This is the first {}, {}. The others are {}.", parts.kind, parts.open,
                                                 fmt::join(std::span(parts.names).subspan(1), ", ")));
    }
    model.parts = std::move(parts);
    return model.parts.open;
}

ExportReport exportModel(const Model& model, const std::filesystem::path& path, const Progress& progress) {
    try {
        return writeModel(model, path, false, progress);
    } catch (const Error&) {
        requireUnchanged(model);  // If so, that is the cause.
        throw;
    }
}

std::vector<std::string> previewExport(const Model& model, const std::filesystem::path& path) {
    return writeModel(model, path, true, {}).notes;
}

}  // namespace graphstep
