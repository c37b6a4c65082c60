#include "core/formats/tflite/int8_kernels.h"

#include "core/formats/tflite/port_notes.h"

#include <set>

namespace graphstep::tflite {
namespace {

Source conversionTo(DType result) {
    Source source{.dialect = "tflite", .type = isFloat(result) ? "DEQUANTIZE" : "QUANTIZE"};
    source.set(outputPrefix(0) + "dtype", result);
    return source;
}

bool keepsScale(const Source& source) {
    static const std::set<std::string> types{"BROADCAST_TO", "CONCATENATION",  "DEPTH_TO_SPACE",
                                             "EXPAND_DIMS",  "GATHER",         "MAX_POOL_2D",
                                             "MIRROR_PAD",   "PACK",           "PAD",
                                             "PADV2",        "RESHAPE",        "RESIZE_NEAREST_NEIGHBOR",
                                             "SLICE",        "SPACE_TO_DEPTH", "SPLIT",
                                             "SPLIT_V",      "SQUEEZE",        "STRIDED_SLICE",
                                             "TILE",         "TRANSPOSE",      "UNPACK"};
    return types.contains(source.type);
}

bool hasOneScale(const QuantizationPtr& quantization) {
    return quantization && quantization->scale.count() == 1;
}

/// Weights must be symmetric, with one scale or one for each filter.
bool fitsAsWeights(const QuantizationPtr& weights, int filterAxis) {
    return weights && weights->zeroPoint.integers() == Ints{0} &&
           (hasOneScale(weights) || weights->axis == Axis(filterAxis));
}

bool computesOnInt8(const Source& source, const std::vector<QuantizationPtr>& inputs, const Quantization& result) {
    const std::string& type = source.type;
    const auto resultIs = [&](double scale, std::int64_t zeroPoint) {
        return result.scale.reals() == Reals{scale} && result.zeroPoint.integers() == Ints{zeroPoint};
    };
    if (result.scale.count() != 1) return false;
    if (type == "TRANSPOSE_CONV") return hasOneScale(inputs.at(2)) && fitsAsWeights(inputs.at(1), 0);
    if (!hasOneScale(inputs.at(0))) return false;
    if (type == "CONV_2D" || type == "FULLY_CONNECTED") return fitsAsWeights(inputs.at(1), 0);
    if (type == "DEPTHWISE_CONV_2D") return fitsAsWeights(inputs.at(1), 3);
    if (type == "ADD" || type == "SUB" || type == "MUL" || type == "BATCH_MATMUL") return hasOneScale(inputs.at(1));
    if (type == "AVERAGE_POOL_2D" || type == "RESIZE_BILINEAR")
        return resultIs(inputs[0]->scale.reals()[0], inputs[0]->zeroPoint.integers()[0]);
    if (type == "LOGISTIC" || type == "SOFTMAX") return resultIs(1.0 / 256, INT8_MIN);
    if (type == "TANH") return resultIs(1.0 / 128, 0);
    return type == "MEAN" || type == "HARD_SWISH" || type == "LEAKY_RELU" || type == "RELU" || type == "RELU6";
}

}  // namespace

QuantizedKernels int8Kernels() {
    return {conversionTo, keepsScale, computesOnInt8};
}

}  // namespace graphstep::tflite
