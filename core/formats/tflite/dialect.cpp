#include "core/formats/tflite/dialect.h"

#include "core/formats/tflite/operators/rows.h"
#include "core/formats/tflite/options.h"
#include "core/formats/tflite/port_notes.h"
#include "core/formats/tflite/tensors.h"
#include "core/formats/tflite/versions.h"

#include <set>

namespace graphstep::tflite {
namespace {

bool hasPortNote(const Source& source, std::string_view ending) {
    return std::ranges::any_of(source.attributes, [&](const Attribute& attribute) {
        return attribute.name.ends_with(ending) && isPortNote(attribute.name);
    });
}

bool isQuantized(const Source& source) {
    return hasPortNote(source, ".scale") || hasPortNote(source, detailsNote);
}

/// Whether the runtime only moves the elements, or takes them as plain numbers, whatever they stand for.
bool ignoresScales(const Source& source, const Operator& op) {
    static const std::set<std::string> heeding{"CONCATENATION",   "DEQUANTIZE",       "PAD", "PADV2", "QUANTIZE",
                                               "RESIZE_BILINEAR", "SPACE_TO_BATCH_ND"};
    static const std::set<std::string> ignoring{"BITCAST",
                                                "CAST",
                                                "READ_VARIABLE",
                                                "ASSIGN_VARIABLE",
                                                "SELECT",
                                                "SELECT_V2",
                                                "RESIZE_NEAREST_NEIGHBOR",
                                                "WHERE",
                                                "BITWISE_XOR",
                                                "FLOOR_DIV",
                                                "FLOOR_MOD",
                                                "MAXIMUM",
                                                "MINIMUM",
                                                "NEG",
                                                "RIGHT_SHIFT",
                                                "TOPK_V2"};
    if (heeding.contains(source.type)) return false;
    if (source.type == "EMBEDDING_LOOKUP") return !isFloat(notedType(source, outputPrefix(0)));
    const Category category = op.category();
    return ignoring.contains(source.type) || category == Category::Shape || category == Category::Constant ||
           category == Category::Control || !source.regions().empty();
}

std::vector<std::pair<std::string, FusedActivation>> activationNames(bool recurrent) {
    using enum kernels::UnaryFunction;
    std::vector<std::pair<std::string, FusedActivation>> table{{"NONE", std::nullopt},
                                                               {"RELU", kernels::Activation{Relu}},
                                                               {"RELU_N1_TO_1", kernels::Activation{Clip, -1, 1}},
                                                               {"RELU6", kernels::Activation{Clip, 0, 6}}};
    if (recurrent) table.emplace_back("TANH", kernels::Activation{Tanh});
    return table;
}

Dialect makeTfliteDialect() {
    Dialect tflite("tflite");
    tflite.defaultPorts = {{{"input"}}, {{"output"}}};
    tflite.isAnnotation = [](std::string_view name) { return name == rawOptionsName || isPortNote(name); };
    // No option spells a layout, so a convolution in another one can be kept only as .graph.json.
    tflite.wraps = true;
    for (const auto bind : {bindLayers, bindSequenceLayers, bindArithmetic, bindMovement, bindControl}) bind(tflite);
    limitToKnownVersions(tflite);
    return tflite;
}

}  // namespace

FusedActivation fusedActivation(NodeReader& reader, bool recurrent) {
    try {
        return names(activationNames(recurrent))
            .decode(detail::spellingAt(reader, attribute(fusedOption).orDefault("NONE")));
    } catch (const Error& error) {
        detail::rethrowAt(attribute(fusedOption), error);
    }
}

FusedActivation ownActivation(NodeReader& reader) {
    return isQuantized(*reader.node().source) ? std::nullopt : fusedActivation(reader);
}

void writeActivation(const FusedActivation& activation, Spelling& spelling) {
    if (isQuantized(spelling.source)) return;
    for (const auto& [name, named] : activationNames(false))
        if (named == activation) return spelling.source.set(fusedOption, name);
    throw Error("TFLite cannot fuse this activation");
}

OwnRange hybridRange(NodeReader& reader) {
    const Source& source = *reader.node().source;
    const bool asked = integerOption(reader, "asymmetric_quantize_inputs", 0) != 0;
    const bool transposed = source.type == "TRANSPOSE_CONV";
    // An LSTM may lack its first matrix.
    const auto weights = notedQuantization(source, inputPrefix(source.type.ends_with("LSTM") ? 2 : 1));
    if (!weights || source.find(inputPrefix(transposed ? 2 : 0) + "scale")) return OwnRange::None;
    const auto scales = weights->scale.elements<float>();
    const bool perChannel = std::ranges::count(scales, scales[0]) != std::ssize(scales);
    const bool asymmetric =
        asked || transposed || source.type == "DEPTHWISE_CONV_2D" || (source.type == "CONV_2D" && perChannel);
    return asymmetric ? OwnRange::Asymmetric : OwnRange::Symmetric;
}

DType resultType(const NodeReader& reader, int output) {
    const DType dtype = notedType(*reader.node().source, outputPrefix(output));
    if (dtype == DType::Unknown) throw Error("the attribute '{}dtype' is missing", outputPrefix(output));
    return dtype;
}

std::int64_t integerOption(NodeReader& reader, const char* name, std::int64_t fallback) {
    const AttributeValue* value = reader.attribute(name);
    try {
        return !value ? fallback : std::holds_alternative<bool>(*value) ? toBool(*value) : toInteger(*value);
    } catch (const Error& error) {
        detail::rethrowAt(attribute(name), error);
    }
}

AttributeValue asInt32(const Tensor& numbers) {
    if (!numbers) throw Error("a computed parameter cannot be written");
    return Weight::holding(numbers.cast(DType::Int32));
}

}  // namespace graphstep::tflite

namespace graphstep {

const Dialect& tfliteDialect() {
    static const Dialect dialect = tflite::makeTfliteDialect();
    return dialect;
}

OperatorPtr withTfliteQuantization(NodeReader& reader, const Meaning& meaning) {
    using namespace tflite;
    const Node& node = reader.node();
    const Source& source = *node.source;
    if (!isQuantized(source) || ignoresScales(source, *meaning.op)) return meaning.op;
    Quantized op{.inner = meaning.op, .dataInputs = meaning.dataInputs};
    const auto levelsAt = [&](const std::string& prefix) {
        if (!source.find(prefix + detailsNote)) return notedQuantization(source, prefix);
        op.obstacle = "there is no kernel for levels that are quantized in blocks or in a custom way";
        return std::optional(Quantization{.scale = Tensor::list<float>({1})});
    };
    for (std::size_t port = 0; port < node.inputs.size(); ++port) op.inputs.push_back(levelsAt(inputPrefix(port)));
    for (std::size_t port = 0; port < node.outputs.size(); ++port) {
        auto levels = levelsAt(outputPrefix(port));
        op.results.push_back(
            {levels ? resultType(reader, port) : notedType(source, outputPrefix(port)), std::move(levels)});
    }
    if (op.multiplies()) op.dataRange = hybridRange(reader);
    if (source.type == "ADD" || source.type == "SUB")
        op.shiftsOperands = integerOption(reader, "pot_scale_int16", 0) != 0;
    // A recurrent layer's activation is a part of its cell.
    if (op.multiplies() || meaning.op->category() != Category::Layer) op.activation = fusedActivation(reader);
    return makeOperator(std::move(op));
}

}  // namespace graphstep
