#include "core/formats/tflite/quantized_nodes.h"

#include "core/formats/tflite/dialect.h"
#include "core/formats/tflite/operators/rows.h"
#include "core/formats/tflite/port_notes.h"
#include "core/formats/tflite/tensors.h"
#include "core/ops/quantization/quantized_operator.h"

#include <set>

namespace graphstep::tflite {
namespace {

const Value* portAt(const std::vector<const Value*>& ports, std::size_t position) {
    return position < ports.size() ? ports[position] : nullptr;
}

DType elementTypeOf(const Value& value) {
    return value.weight ? value.weight->dtype : value.stored.dtype;
}

/// The runtime goes by the type, and ignores a scale on a float.
bool isQuantizedTensor(const Value* value) {
    if (!value || (!value->quantization && !noteOf(*value, detailsNote) && !noteOf(*value, blockScalesNote)))
        return false;
    return isInteger(elementTypeOf(*value)) || elementTypeOf(*value) == DType::Unknown;
}

DType resultTypeAt(const NodeReader& reader, std::size_t port) {
    const DType noted = notedType(*reader.node().source, outputPrefix(port));
    const Value* value = portAt(reader.values().outputs, port);
    return noted != DType::Unknown || !value ? noted : value->stored.dtype;
}

/// Whether the runtime only moves the elements, or takes them as plain numbers, whatever they stand for.
bool ignoresScales(const NodeReader& reader, const Operator& op) {
    const Source& source = *reader.node().source;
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
    if (source.type == "EMBEDDING_LOOKUP") return !isFloat(resultTypeAt(reader, 0));
    const Category category = op.category();
    return ignoring.contains(source.type) || category == Category::Shape || category == Category::Constant ||
           category == Category::Control || !source.regions().empty();
}

QuantizationOperands operandsOfTensor(const Value* value, std::string& obstacle) {
    if (!isQuantizedTensor(value)) return {};
    if (noteOf(*value, detailsNote)) {
        obstacle = "there is no kernel for a tensor that is quantized in a custom way";
        return {Operand(Tensor::scalar(1.0F))};
    }
    if (const auto* scales = std::get_if<WeightPtr>(noteOf(*value, blockScalesNote))) {
        const AttributeValue* blockSize = noteOf(*value, blockSizeNote);
        if (!blockSize || toInteger(*blockSize) < 1) throw Error("'{}' has no size for its blocks", value->name);
        return {Operand((*scales)->load()), {}, Axis(1), toInteger(*blockSize)};
    }
    if (!value->quantization) throw Error("the scales of '{}' are no tensor", value->name);
    const Quantization& quantization = *value->quantization;
    try {
        requireMatchingCounts(quantization);
    } catch (const Error& error) {
        throw Error("'{}': {}", value->name, error.what());
    }
    return {Operand(quantization.scale), Operand(quantization.zeroPoint),
            quantization.scale.count() > 1 ? std::optional(quantization.axis) : std::nullopt};
}

}  // namespace

bool isQuantized(const NodeReader& reader) {
    // A scale on a wider integer, such as an index, counts only in a conversion.
    const auto counts = [&](const Value* value) {
        return isQuantizedTensor(value) &&
               (byteSize(elementTypeOf(*value)) <= 2 || takesTypeFromOutput(reader.node().source->type));
    };
    return std::ranges::any_of(reader.values().inputs, counts) || std::ranges::any_of(reader.values().outputs, counts);
}

bool hasQuantizedResult(const NodeReader& reader) {
    return isQuantizedTensor(portAt(reader.values().outputs, 0));
}

DynamicRange hybridRange(NodeReader& reader) {
    const std::string& type = reader.node().source->type;
    const bool asked = integerOption(reader, "asymmetric_quantize_inputs", 0) != 0;
    const bool transposed = type == "TRANSPOSE_CONV";
    // An LSTM may lack its first matrix.
    const Value* weights = portAt(reader.values().inputs, type.ends_with("LSTM") ? 2 : 1);
    const Value* data = portAt(reader.values().inputs, transposed ? 2 : 0);
    if (isQuantizedTensor(weights) && noteOf(*weights, blockScalesNote) && !isQuantizedTensor(data))
        return DynamicRange::Asymmetric;
    if (!isQuantizedTensor(weights) || !weights->quantization || isQuantizedTensor(data)) return DynamicRange::None;
    const auto scales = weights->quantization->scale.elements<float>();
    const bool perChannel = std::ranges::count(scales, scales[0]) != std::ssize(scales);
    const bool asymmetric = asked || transposed || type == "DEPTHWISE_CONV_2D" || (type == "CONV_2D" && perChannel);
    return asymmetric ? DynamicRange::Asymmetric : DynamicRange::Symmetric;
}

}  // namespace graphstep::tflite

namespace graphstep {

OperatorPtr withTfliteQuantization(NodeReader& reader, const Meaning& meaning) {
    using namespace tflite;
    if (!isQuantized(reader) || ignoresScales(reader, *meaning.op)) return meaning.op;
    const Node& node = reader.node();
    const PortValues& values = reader.values();
    Quantized op{
        .inner = meaning.op, .dataInputs = meaning.dataInputs, .arithmetic = Quantized::Arithmetic::FixedPoint};
    for (std::size_t port = 0; port < node.inputs.size(); ++port)
        op.inputs.push_back(operandsOfTensor(portAt(values.inputs, port), op.obstacle));
    for (std::size_t port = 0; port < node.outputs.size(); ++port)
        op.results.push_back({operandsOfTensor(portAt(values.outputs, port), op.obstacle), resultTypeAt(reader, port)});
    if (op.multiplies()) op.dataRange = hybridRange(reader);
    if (node.source->type == "ADD" || node.source->type == "SUB")
        op.shiftsOperands = integerOption(reader, "pot_scale_int16", 0) != 0;
    // A recurrent layer's activation is a part of its cell.
    if (op.multiplies() || meaning.op->category() != Category::Layer) op.activation = fusedActivation(reader);
    return makeOperator(std::move(op));
}

}  // namespace graphstep
