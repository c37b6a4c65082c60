#include "core/formats/model.h"

#include "core/base/mapping.h"
#include "core/formats/destination.h"
#include "core/formats/format.h"
#include "core/formats/graph_json/graph_json.h"
#include "core/formats/io/source_files.h"
#include "core/formats/mistakes.h"
#include "core/formats/rules.h"
#include "core/ir/error.h"

namespace graphstep {
namespace {

ExportReport writeModel(const Model& model, const std::filesystem::path& path, bool preview, const Progress& progress) {
    requireUnchanged(model);
    Destination(model, path).requireSuitable();
    if (isGraphJsonPath(path)) return writeGraphJson(model, path, preview, progress);
    if (const Format* format = formatNamed(model.graph->dialect)) return format->write(model, path, preview, progress);
    throw Error("{}: a graph of the dialect '{}' can be written only as .graph.json", path.string(),
                model.graph->dialect);
}

}  // namespace

Model loadModel(const std::filesystem::path& path, const LoadOptions& options, const Progress& progress) {
    if (std::error_code ignored; is_directory(path, ignored))
        if (const auto relative = whyNotAFrozenGraph(path, {})) throw Error("{}: {}", path.string(), *relative);
    Model model{.path = path};
    const SourceFileLog log(model.files);
    model.record = mapFile(path);
    const std::string_view bytes = model.record.text();
    if (!options.rules.empty()) {
        const SharedBytes rules = mapFile(options.rules);
        try {
            addRules(model, rules.text());
        } catch (const Error& error) {
            throw Error("{}: {}", options.rules.string(), error.what());
        }
    }
    try {
        if (const Format* format = formatOfBytes(bytes)) {
            {
                const BurstOfReads burst;
                format->read(model, options, progress);
            }
            requireUnchanged(model);
            model.loadedGraph = model.graph;
            return model;
        }
    } catch (const Error& error) {
        requireUnchanged(model);
        throw Error("{}: {}{}", path.string(), error.what(), downloadHint(bytes));
    }
    throw Error("{}: {}", path.string(), whyNotAModel(path, bytes));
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
