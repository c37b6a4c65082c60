#include "core/formats/tensorflow/notes.h"

#include "core/formats/tensorflow/graph_reader.h"
#include "core/formats/tensorflow/schema.h"

#include <unordered_map>

namespace graphstep::tensorflow {
namespace {

enum NoteField : std::uint8_t { NotedNodeCount = 1, NotedOutput, NotedLayout };

/// As the file has them, where inputs and weights are nodes too.
std::int64_t nodesInFile(const Graph& graph) {
    const auto isNode = [&](ValueId id) { return graph.value(id).kind != Value::Kind::Computed; };
    return std::ssize(graph.nodes()) + std::ranges::count_if(graph.values(), isNode);
}

}  // namespace

wire::Message notesMessage(const Graph& graph, const Strings& names) {
    wire::Message notes;
    if (graph.outputs != unreadOutputs(graph))
        for (const ValueId output : graph.outputs) notes.bytes(NotedOutput, names[output.index()]);
    for (const ValueId id : graph.values())
        if (const Layout& layout = graph.value(id).storedLayout; layout.defined())
            notes.message(
                NotedLayout,
                wire::Message().bytes(entry_field::Key, names[id.index()]).bytes(entry_field::Value, layout.text()));
    if (notes.size() > 0) notes.integer(NotedNodeCount, nodesInFile(graph));
    return notes;
}

void restoreNotes(Graph& graph, std::string_view notes) {
    if (notes.empty() || wire::integerAt(notes, NotedNodeCount) != nodesInFile(graph)) return;
    std::unordered_map<std::string_view, ValueId> byName;
    for (const ValueId id : graph.values()) byName.emplace(graph.value(id).name, id);
    std::vector<ValueId> outputs;
    for (const wire::Field& field : wire::Fields(notes)) {
        if (field.number == NotedOutput) outputs.push_back(byName[field.bytes()]);
        if (field.number != NotedLayout) continue;
        if (const ValueId id = byName[wire::bytesAt(field.bytes(), entry_field::Key)])
            graph.value(id).storedLayout = Layout(wire::bytesAt(field.bytes(), entry_field::Value));
    }
    if (!outputs.empty() && std::ranges::count(outputs, ValueId()) == 0) graph.outputs = std::move(outputs);
}

}  // namespace graphstep::tensorflow
