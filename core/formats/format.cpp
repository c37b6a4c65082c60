#include "core/formats/format.h"

#include "core/base/files.h"
#include "core/formats/graph_json/graph_json.h"
#include "core/formats/nnvm/dialect.h"
#include "core/formats/nnvm/mxnet_dialect.h"
#include "core/formats/nnvm/nnvm.h"
#include "core/formats/nnvm/symbol_json.h"
#include "core/formats/onnx/dialect.h"
#include "core/formats/onnx/notes.h"
#include "core/formats/onnx/onnx.h"
#include "core/formats/onnx/types.h"
#include "core/formats/onnx/validity/violations.h"
#include "core/formats/pytorch/pytorch.h"
#include "core/formats/specifications.h"
#include "core/formats/tensorflow/dialect.h"
#include "core/formats/tensorflow/tensorflow.h"
#include "core/formats/tflite/dialect.h"
#include "core/formats/tflite/tflite.h"

#include <ranges>

namespace graphstep {
namespace {

std::optional<std::string> onnxSymbolSpelled(const Graph& graph, const std::string& spelling) {
    return onnx::Types(graph.record.text()).symbolSpelled(spelling);
}

/// Files are tried against the last row first, so the formats that are harder to recognize come first.
constexpr Format allFormats[] = {
    {.name = "onnx",
     .title = "ONNX",
     .suffix = ".onnx",
     .recognizes = looksLikeOnnx,
     .read = readOnnx,
     .write = writeOnnx,
     .dialect = onnxDialect,
     .traits = {.namesTensorsAfterNodes = false,
                .requiresUniqueTensorNames = true,
                .hasBooleanAttributes = false,
                .hasOpsets = true,
                .expandsBothWays = true},
     .convertsAt = 18,
     .listsInputs = true,
     .whyTooNew = whyOnnxOpsetIsUnknown,
     .closestVersion = closestOnnxOpset,
     .violations = onnxViolations,
     .symbolSpelled = onnxSymbolSpelled,
     .specificationOf = onnxSpecification,
     .tensorNotes = onnxTensorNotes,
     .graphNotes = onnxGraphNotes},
    {.name = "tensorflow",
     .title = "TensorFlow",
     .suffix = ".pb",
     .recognizes = looksLikeGraphDef,
     .read = readGraphDef,
     .write = writeGraphDef,
     .dialect = tensorflowDialect,
     .traits = {.numbersFirstOutputs = true, .scopes = DialectTraits::Scopes::FullPaths, .usuallyChannelsLast = true},
     .specificationOf = tensorflowSpecification},
    {.name = "savedmodel",
     .title = "TensorFlow SavedModel",
     .suffix = ".pb",
     .recognizes = looksLikeSavedModel,
     .read = readSavedModel},
    {.name = "mxnet",
     .title = "MXNet",
     .suffix = "-symbol.json",
     .write = writeNnvm,
     .dialect = mxnetDialect,
     .traits = {.scopes = DialectTraits::Scopes::Underscores,
                .spellsAttributesAsText = true,
                .inputShapesAreDefaults = true},
     .specificationOf = mxnetSpecification},
    {.name = "nnvm",
     .title = "NNVM",
     .suffix = ".json",
     .recognizes = looksLikeSymbolJson,
     .read = readNnvm,
     .write = writeNnvm,
     .dialect = nnvmDialect,
     .traits = {.scopes = DialectTraits::Scopes::Underscores,
                .spellsAttributesAsText = true,
                .inputShapesAreDefaults = true,
                .hasLayoutRules = true},
     .specificationOf = nnvmSpecification},
    {.name = "graphstep",
     .title = "graphstep",
     .suffix = ".graph.json",
     .recognizes = looksLikeGraphJson,
     .read = readGraphJson,
     .write = writeGraphJson},
    {.name = "pytorch",
     .title = "PyTorch",
     .suffix = ".pt2",
     .recognizes = looksLikeExportedProgram,
     .read = readExportedProgram,
     .dialect = pytorchDialect,
     .traits = {.namesTensorsAfterNodes = false,
                .requiresUniqueTensorNames = true,
                .scopes = DialectTraits::Scopes::FullPaths},
     .listsInputs = true,
     .specificationOf = pytorchSpecification},
    {.name = "tflite",
     .title = "TFLite",
     .suffix = ".tflite",
     .recognizes = looksLikeTflite,
     .read = readTflite,
     .write = writeTflite,
     .dialect = tfliteDialect,
     .traits = {.namesTensorsAfterNodes = false, .joinsFusedNames = true, .usuallyChannelsLast = true},
     .convertsAt = 0,
     .listsInputs = true,
     .returnsEmptyOutputs = false,
     .broadcastsSlowly = true,
     .complete = withTfliteQuantization,
     .specificationOf = tfliteSpecification},
};

}  // namespace

std::span<const Format> formats() {
    return allFormats;
}

const Format* formatNamed(std::string_view name) {
    const auto* found = std::ranges::find(allFormats, name, &Format::name);
    return found == std::end(allFormats) ? nullptr : found;
}

const Format* formatOfBytes(std::string_view bytes) {
    for (const Format& format : std::views::reverse(allFormats))
        if (format.recognizes && format.recognizes(bytes)) return &format;
    return nullptr;
}

std::string modelFilePatterns() {
    Strings patterns{"*.pbtxt", "*.task", "*.zip", "*.gz"};
    for (const Format& format : allFormats) {
        const std::string_view suffix = format.suffix;
        const std::string pattern = fmt::format("*{}", suffix.substr(suffix.rfind('.')));
        if (std::ranges::count(patterns, pattern) == 0) patterns.push_back(pattern);
    }
    return fmt::format("{}", fmt::join(patterns, " "));
}

const Format* targetFormatOf(const std::filesystem::path& path) {
    for (const Format& format : formats())
        if (format.convertsAt && lowercaseExtension(path) == format.suffix) return &format;
    return nullptr;
}

const DialectTraits& traitsOf(std::string_view dialect) {
    static constexpr DialectTraits unknown;
    const Format* format = formatNamed(dialect);
    return format ? format->traits : unknown;
}

bool isDialectName(std::string_view name) {
    const Format* format = formatNamed(name);
    return format && format->dialect;
}

}  // namespace graphstep
