#include "core/formats/destination.h"
#include "core/formats/dialects.h"
#include "core/formats/io/source_files.h"
#include "core/formats/onnx/dialect.h"
#include "core/formats/onnx/graph_writer.h"
#include "core/formats/onnx/onnx.h"
#include "core/formats/onnx/schema.h"

namespace graphstep::onnx {
namespace {

constexpr int firstIrWithPlainWeights = 4;
constexpr int firstIrWithFunctions = 8;
/// A protocol buffer ends at 2 GiB. The rest is left for the graph.
constexpr std::uint64_t mostInlineBytes = (2048U - 128U) << 20;

std::int64_t irVersionFor(int opset) {
    constexpr int firstOpsetOfIr[] = {10, 11, 12, 15, 19, 21, 23, 24, 25};
    return firstIrWithPlainWeights + std::ranges::count_if(firstOpsetOfIr, [&](int first) { return first <= opset; });
}

/// For nodes of "the newest version". Runtimes lag behind the standard, so this goes no further than they need.
int opsetThatSpells(const Graph& graph) {
    constexpr int widelyAccepted = 24;
    int opset = widelyAccepted;
    for (const NodeId id : graph.nodes()) {
        const Node& node = graph.node(id);
        if (const Binding* row = bindingOf(node, constantInputs(graph, node)); row && row->domain.empty())
            opset = std::max(opset, row->since);
        for (const auto& [name, region] : node.source->regions())
            opset = std::max(opset, opsetThatSpells(*region.graph));
    }
    return opset;
}

/// Copies a part of one of the original's functions, with the external data of its tensors moved along.
enum class FunctionPart { Function, Node, Attribute, Graph };

wire::Message copyFunctionPart(Writing& writing, std::string_view record, FunctionPart part) {
    using enum FunctionPart;
    wire::Message message;
    for (const wire::Field& field : wire::Fields(record)) {
        const auto is = [&](FunctionPart inside, std::uint32_t number) {
            return part == inside && field.number == number;
        };
        const auto weight = writing.functionWeights.find(field.payload.data());
        if (is(Function, function_field::Node) || is(Graph, graph_field::Node))
            message.message(field.number, copyFunctionPart(writing, field.bytes(), Node));
        else if (is(Node, node_field::Attribute))
            message.message(field.number, copyFunctionPart(writing, field.bytes(), Attribute));
        else if (is(Attribute, attribute_field::Graph) && writing.calledFunctions.contains(field.payload.data()))
            message.message(field.number, copyFunctionPart(writing, field.bytes(), Graph));
        else if ((is(Attribute, attribute_field::Tensor) || is(Graph, graph_field::Initializer)) &&
                 weight != writing.functionWeights.end())
            message.message(field.number, writing.tensors.write(*weight->second));
        else
            message.copy(field);
    }
    return message;
}

void addNewModelFields(wire::Message& message, const Model& model) {
    message.bytes(model_field::Producer, "graphstep");
    const std::set<std::string_view> aboutTheFile = {"IR version", "producer", "producer version", "domain",
                                                     "model version"};
    std::set<std::string_view> written;
    for (const auto& [key, text] : model.metadata)
        if (key == "doc")
            message.bytes(model_field::Doc, text);
        else if (!aboutTheFile.contains(key) && written.insert(key).second)
            message.message(model_field::Metadata, keyValueEntry(key, text));
}

wire::Message writeModelMessage(Writing& writing, const Model& model) {
    const wire::Message graph = writeMainGraph(writing, *model.graph);
    wire::Message message;
    if (writing.changed) message.integer(model_field::IrVersion, writing.irVersion);
    if (writing.original.bytes.empty()) addNewModelFields(message, model);
    Opsets imported;
    for (const wire::Field& field : wire::Fields(writing.original.text())) {
        if (field.number == model_field::Opset) addOpset(imported, field.bytes());
        if (field.number == model_field::Graph) {
            message.message(field.number, graph);
        } else if (field.number == model_field::Function) {
            // A changed graph gets its wrappers anew.
            if (writing.calledFunctions.contains(field.payload.data()))
                message.message(field.number, copyFunctionPart(writing, field.bytes(), FunctionPart::Function));
            else if (!writing.changed || std::get<0>(keyOfFunction(field.bytes())) != wrapperDomain)
                message.copy(field);
        } else if (!writing.changed || (field.number != model_field::IrVersion &&
                                        (field.number != model_field::Metadata ||
                                         wire::bytesAt(field.bytes(), entry_field::Key) != layoutsKey))) {
            message.copy(field);
        }
    }
    if (!writing.changed) return message;
    if (writing.original.bytes.empty()) message.message(model_field::Graph, graph);
    for (const auto& [domain, version] : writing.opsets)
        if (!imported.contains(domain) && writing.irVersion >= firstIrWithOpsets)
            message.message(model_field::Opset, opsetEntry(domain, version));
    if (!writing.layouts.empty()) message.message(model_field::Metadata, keyValueEntry(layoutsKey, writing.layouts));
    for (const wire::Message& function : writing.newFunctions) message.message(model_field::Function, function);
    return message;
}

/// `rehearsed` is null for the rehearsal itself.
Writing startWriting(const Model& model, const Writing* rehearsed, TensorWriter::Plan plan, const Progress& progress) {
    const SharedBytes original = model.format == "onnx" ? model.record : SharedBytes();
    Writing writing{.changed = model.graph != model.loadedGraph || original.bytes.empty(),
                    .irVersion = wire::integerAt(original.text(), model_field::IrVersion),
                    .original = original,
                    .opsets = model.opsets,
                    .tensors = TensorWriter(original, std::move(plan), progress),
                    .types = Types(wire::bytesAt(original.text(), model_field::Graph)),
                    .progress = rehearsed ? progress : Progress{progress.stop},
                    .needs = rehearsed ? rehearsed->needs : Writing::Needs()};
    if (!writing.opsets.contains(""))
        writing.opsets[""] = model.graph->version > 0 ? model.graph->version : opsetThatSpells(*model.graph);
    if (original.bytes.empty()) writing.irVersion = irVersionFor(writing.opsets[""]);
    if (writing.irVersion < firstIrWithPlainWeights)
        writing.weightInputs = writing.needs.functions ? Writing::WeightInputs::None : Writing::WeightInputs::All;
    if (writing.needs.functions) writing.irVersion = std::max<std::int64_t>(writing.irVersion, firstIrWithFunctions);
    for (const wire::Field& field : wire::Fields(original.text())) {
        if (field.number != model_field::Function) continue;
        const auto [domain, name, overload] = keyOfFunction(field.bytes());
        if (domain != wrapperDomain || (rehearsed && rehearsed->calledFunctions.contains(field.payload.data())))
            writing.takenFunctionNames.insert(fmt::format("{}:{}", domain, name));
    }
    return writing;
}

/// Never another model's file, nor one to which a weight with missing data refers.
std::filesystem::path dataPathFor(const Model& model, const std::filesystem::path& path,
                                  const TensorWriter::Census& census) {
    const Destination destination(model, path);
    for (int serial = 1;; ++serial) {
        std::filesystem::path candidate = path.string() + (serial == 1 ? ".data" : fmt::format(".{}.data", serial));
        const auto isMissed = [&](const std::string& location) {
            return census.missing > 0 && std::filesystem::path(location).lexically_normal() == candidate.filename();
        };
        if (std::ranges::none_of(census.locations, isMissed) && destination.allowsWeights(candidate)) return candidate;
    }
}

std::vector<std::string> exportNotes(const Writing& writing, const Graph& graph) {
    std::vector<std::string> notes;
    if (writing.wrappedNodes == 0 && writing.nonStandardOperators.empty())
        notes.emplace_back("The result is plain ONNX.");
    if (writing.wrappedNodes > 0)
        notes.push_back(fmt::format(
            "The result is not plain ONNX: {} in a layout that ONNX cannot express, written as a local function in the "
            "domain '{}'. ONNX Runtime runs these, with a transpose on either side of the standard operator.",
            writing.wrappedNodes == 1 ? "1 operator runs" : fmt::format("{} operators run", writing.wrappedNodes),
            wrapperDomain));
    if (const auto& types = writing.nonStandardOperators; !types.empty())
        notes.push_back(fmt::format("A runtime must provide the operators that are not standard ONNX: {}{}.",
                                    *types.begin(),
                                    types.size() == 1 ? "" : fmt::format(" and {} more", types.size() - 1)));
    if (const auto& census = writing.tensors.census(); census.missing > 0)
        notes.push_back(fmt::format("Weights whose external data is missing ({}) still refer to {}.", census.missing,
                                    *census.locations.begin()));
    if (writing.weightsAsInputs > 0)
        notes.push_back(fmt::format("Weights that have no data ({}) are written as inputs.", writing.weightsAsInputs));
    for (const auto* ports : {&graph.inputs, &graph.outputs})
        for (const ValueId id : *ports)
            if (const Value& value = graph.value(id);
                writing.changed && !value.stored.shape && !value.weight && !value.stored.sequence) {
                notes.push_back(
                    fmt::format("The rank of '{}' is not known, which onnx.checker objects to.", value.name));
                return notes;
            }
    return notes;
}

}  // namespace
}  // namespace graphstep::onnx

namespace graphstep {

ExportReport writeOnnx(const Model& model, const std::filesystem::path& path, bool preview, const Progress& progress) {
    using namespace onnx;
    Writing rehearsal = startWriting(model, nullptr, {}, progress);
    try {
        writeModelMessage(rehearsal, model);
    } catch (const Error& error) {
        throw Error("{}: {}", path.string(), error.what());
    }
    ExportReport report{{path}, exportNotes(rehearsal, *model.graph)};
    const TensorWriter::Census& census = rehearsal.tensors.census();
    TensorWriter::Plan plan{.rehearsal = false,
                            .largeGoExternal =
                                census.inlineBytes > mostInlineBytes || (rehearsal.changed && census.external > 0)};
    if (plan.largeGoExternal || census.external > 0) {
        report.files.push_back(dataPathFor(model, path, census));
        plan.location = report.files.back().filename().string();
        report.notes.push_back(fmt::format("The weights are in {}, which must stay beside it.", plan.location));
    }
    if (preview) return report;

    AtomicFile file(path);
    std::optional<AtomicFile> dataFile;
    if (!plan.location.empty()) plan.dataFile = &dataFile.emplace(report.files.back());
    Writing writing = startWriting(model, &rehearsal, plan, progress);
    const wire::Message message = writeModelMessage(writing, model);
    if (message.size() > INT32_MAX)
        throw Error("{}: even without its large weights, the model is over ONNX's limit of 2 GiB", path.string());
    for (const SharedBytes& piece : message.pieces()) {
        progress.checkpoint();
        file.write(piece.bytes);
    }
    commitExport(model, file, plan.dataFile);
    return report;
}

}  // namespace graphstep
