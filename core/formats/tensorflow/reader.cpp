#include "core/formats/tensorflow/graph_reader.h"
#include "core/formats/tensorflow/notes.h"
#include "core/formats/tensorflow/schema.h"
#include "core/formats/tensorflow/tensorflow.h"
#include "core/ir/error.h"

namespace graphstep {
namespace {

void warnIfNotFrozen(Model& model) {
    const Graph& graph = *model.graph;
    const auto lacksData = [&](ValueId id) { return graph.value(id).weight && !graph.value(id).weight->available(); };
    if (const auto variables = std::ranges::count_if(graph.values(), lacksData); variables > 0)
        model.warnings.push_back(
            fmt::format("The graph is not frozen: its variables ({}) have no values, so it cannot run.", variables));
}

}  // namespace

Graph readGraphDefRecord(Model& model, const SharedBytes& record, const Progress& progress) {
    using namespace tensorflow;
    ReadContext reading{record, progress, model.rules.get()};
    std::string_view versions;
    std::string_view notes;
    for (const wire::Field& field : wire::Fields(record.text())) {
        if (field.number == graph_field::Library) reading.functions.merge(functionsIn(field.bytes()));
        if (field.number == graph_field::Versions) versions = field.bytes();
        if (field.number == notesField) notes = field.bytes();
    }
    reading.producerVersion = wire::integerAt(versions, version_field::Producer);
    for (const auto& [field, key] : versionKeys)
        if (const std::int64_t version = wire::integerAt(versions, field); version != 0)
            model.metadata.emplace_back(key, std::to_string(version));
    Graph graph = readMainGraph(reading);
    std::ranges::move(reading.warnings, std::back_inserter(model.warnings));
    try {
        restoreNotes(graph, notes);
    } catch (const Error& error) {
        model.warnings.push_back(fmt::format("The stored outputs and layouts are ignored: {}", error.what()));
    }
    return graph;
}

void readGraphDef(Model& model, const LoadOptions&, const Progress& progress) {
    model.format = "tensorflow";
    model.graph = std::make_shared<const Graph>(readGraphDefRecord(model, model.record, progress));
    warnIfNotFrozen(model);
}

}  // namespace graphstep
