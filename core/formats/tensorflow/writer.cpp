#include "core/formats/io/source_files.h"
#include "core/formats/tensorflow/graph_reader.h"
#include "core/formats/tensorflow/graph_writer.h"
#include "core/formats/tensorflow/notes.h"
#include "core/formats/tensorflow/schema.h"
#include "core/formats/tensorflow/tensorflow.h"
#include "core/ir/error.h"

#include <fmt/format.h>

namespace graphstep::tensorflow {
namespace {

void reserveLibraryNames(Writing& writing) {
    for (const wire::Field& library : wire::Fields(writing.original.text())) {
        if (library.number != graph_field::Library) continue;
        for (const auto& [name, record] : functionsIn(library.bytes())) writing.functionNames.emplace(name);
    }
}

wire::Message versionsMessage(const Metadata& metadata) {
    wire::Message versions;
    for (const auto& [field, wanted] : versionKeys)
        for (const auto& [key, text] : metadata)
            if (key == wanted) versions.integer(field, toInteger(text));
    return versions;
}

wire::Message changedGraphDef(Writing& writing, const Model& model) {
    reserveLibraryNames(writing);
    wire::Message message = writeMainGraph(writing, *model.graph);
    message.copyExcept(writing.original, {graph_field::Node, notesField});
    // A second library field adds to the first.
    if (writing.newFunctions.size() > 0) message.message(graph_field::Library, writing.newFunctions);
    if (const auto versions = versionsMessage(model.metadata); writing.original.bytes.empty() && versions.size() > 0)
        message.message(graph_field::Versions, versions);
    return message;
}

bool hasChannelsFirstNode(const Graph& graph) {
    return std::ranges::any_of(graph.nodes(), [&](NodeId id) {
        const AttributeValue* format = graph.node(id).source->find("data_format");
        return format && textOf(*format).starts_with("NC");
    });
}

}  // namespace
}  // namespace graphstep::tensorflow

namespace graphstep {

ExportReport writeGraphDef(const Model& model, const std::filesystem::path& path, bool preview,
                           const Progress& progress) {
    using namespace tensorflow;
    Writing writing{progress, preview, model.format == "tensorflow" ? model.record : SharedBytes()};
    std::vector<SharedBytes> pieces{writing.original};
    try {
        if (model.graph != model.loadedGraph || writing.original.bytes.empty()) {
            const wire::Message message = changedGraphDef(writing, model);
            if (message.size() > INT32_MAX) throw Error("the graph is over TensorFlow's limit of 2 GiB");
            pieces = message.pieces();
        }
    } catch (const Error& error) {
        throw Error("{}: {}; export it as .graph.json instead", path.string(), error.what());
    }
    ExportReport report{{path}, {"The result is a TensorFlow GraphDef."}};
    if (hasChannelsFirstNode(*model.graph))
        report.notes.emplace_back("TensorFlow runs channels-first operators on a GPU, and on a CPU only with oneDNN.");
    if (!writing.renamed.empty())
        report.notes.push_back(
            fmt::format("To suit TensorFlow's rules for names, {}.", fmt::join(writing.renamed, ", ")));
    if (preview) return report;

    AtomicFile file(path);
    for (const SharedBytes& piece : pieces) {
        progress.checkpoint();
        file.write(piece.bytes);
    }
    commitExport(model, file);
    return report;
}

}  // namespace graphstep
