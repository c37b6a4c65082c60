// ONNX's rules that involve several attributes or inputs, where the families allow more for the other formats' sake.

#include "core/formats/onnx/validity/violations.h"
#include "core/ops/attention/attention.h"
#include "core/ops/generate/range.h"
#include "core/ops/inference.h"
#include "core/ops/math/cast.h"
#include "core/ops/math/elementwise.h"
#include "core/ops/nn/convolution.h"
#include "core/ops/nn/normalization.h"
#include "core/ops/nn/pooling.h"
#include "core/ops/quantization/qlinear_conv_matmul.h"
#include "core/ops/shape/identity.h"
#include "core/ops/vision/resize.h"
#include "core/ops/vision/roi_pool.h"

#include <fmt/format.h>

namespace graphstep {
namespace {

using Violations = std::vector<std::string>;

const Fact& inputFact(const Node& node, Inference& facts, int position) {
    static const Fact absent;
    return position < node.portCount() && node.inputs[position] ? facts.factOf(node.inputs[position]) : absent;
}

/// The number of spatial axes, or 0 if that is not known or the lists do not agree with it.
int checkPadCount(const SlidingWindow& window, const Fact& data, Violations& found) {
    const int rank = window.layout.defined() ? static_cast<int>(window.layout.primals().size())
                     : window.size.empty()   ? data.rank().value_or(0)
                                             : static_cast<int>(window.size.size()) + 2;
    const int axes = rank - 2;
    if (axes < 1) return 0;
    if (!window.pads.empty() && window.pads.size() != 2 * axes) {
        found.push_back(fmt::format("the attribute 'pads' needs {} entries, a start and an end for each spatial axis, "
                                    "but has {}",
                                    2 * axes, window.pads.size()));
        return 0;
    }
    try {
        window.check(axes);
    } catch (const Error&) {
        return 0;  // The shape rule reports it.
    }
    return axes;
}

int checkConvolutionPads(const Convolution& op, const Fact& data, Violations& found) {
    if (op.padding != WindowPadding::Explicit && !op.pads.empty())
        found.emplace_back("it has both 'auto_pad' and 'pads', but may have only one of them");
    return checkPadCount(op, data, found);
}

void checkOutputPadding(const TransposedConvolution& op, const Fact& data, Violations& found) {
    const int axes = checkConvolutionPads(op, data, found);
    for (int axis = 0; axis < axes && axis < op.outputPadding.size(); ++axis)
        if (const kernels::WindowAxis moves = op.along(axis, axes);
            op.outputPadding[axis] >= std::max(moves.stride, moves.dilation))
            return found.push_back(
                fmt::format("the attribute 'output_padding' holds {}, but must be less than the stride ({}) or the "
                            "dilation ({})",
                            op.outputPadding[axis], moves.stride, moves.dilation));
}

void checkPoolPads(const Pooling& op, const Fact& data, Violations& found) {
    const int axes = checkPadCount(op, data, found);
    for (int axis = 0; axis < axes && axis < op.size.size(); ++axis) {
        const kernels::WindowAxis moves = op.along(axis, axes);
        const std::int64_t pad = std::max(moves.before, moves.after);
        if (const std::int64_t reach = (op.size[axis] - 1) * moves.dilation + 1; pad >= reach)
            return found.push_back(
                fmt::format("the attribute 'pads' holds {}, but must be less than the window's size, {}", pad, reach));
    }
}

void checkUpsampleScales(const Resize& op, Violations& found) {
    if (!op.scales.literal()) return;
    for (const double scale : op.scales.literal().reals())
        if (scale < 1) return found.push_back(fmt::format("a scale is {:g}, but Upsample cannot shrink", scale));
}

void checkSplitSizes(const Node& node, Violations& found) {
    const bool sized = node.portCount() > 1 && node.inputs[1];
    if (sized == (node.source->find("num_outputs") != nullptr))
        found.push_back(fmt::format("from opset 18 it needs either the input 'split' or the attribute 'num_outputs', "
                                    "but has {}",
                                    sized ? "both" : "neither"));
}

void checkFillValue(const Source& source, Violations& found) {
    const auto value = std::ranges::find(source.attributes, "value", &Attribute::name);
    if (value == source.attributes.end() || value->record.bytes.empty()) return;
    if (const auto* weight = std::get_if<WeightPtr>(&value->value); weight && (*weight)->extents != Extents{1})
        found.emplace_back("the attribute 'value' must be a tensor of rank 1 with one element");
}

/// Only constants are held to this: runtimes let a computed list of one number pass.
void checkRangeScalars(const Range& op, const Node& node, Violations& found) {
    for (const Operand* operand : {&op.start, &op.limit, &op.delta})
        if (operand->literal() && operand->literal().rank() > 0)
            found.push_back(fmt::format("the input '{}' must be a scalar", node.inputName(operand->input())));
}

void checkDropoutRatio(const Dropout& op, Violations& found) {
    if (const Tensor& ratio = op.ratio.literal(); ratio && ratio.count() == 1)
        if (const double value = ratio.reals().front(); value < 0 || value >= 1)
            found.push_back(fmt::format("the ratio is {:g}, but must be at least 0 and less than 1", value));
}

void checkStatisticsOutputs(const BatchNormalization& op, const Node& node, Violations& found) {
    if (const std::size_t needed = op.training ? 3 : 1; node.outputs.size() != needed)
        found.push_back(fmt::format("with 'training_mode' {:d} it must have {}, but has {}", op.training,
                                    op.training ? "3 outputs" : "1 output", node.outputs.size()));
}

void checkEqualShapes(const Node& node, Inference& facts, Violations& found) {
    const Fact& first = inputFact(node, facts, 0);
    for (int position = 1; first.extents() && position < node.portCount(); ++position)
        if (const Fact& other = inputFact(node, facts, position); other.extents() && other.shape != first.shape)
            return found.push_back(fmt::format("before opset 8 it does not broadcast, but its inputs are {} and {}",
                                               first.displayShape(), other.displayShape()));
}

}  // namespace

void addOnnxValueViolations(const Node& node, int opset, Inference& facts, Violations& found) {
    const Operator& op = *node.meaning.op;
    const std::string_view type = node.source->type;
    const Fact& data = inputFact(node, facts, 0);
    if (type == "Conv" || type == "FusedConv") {
        checkConvolutionPads(*op.as<Convolution>(), data, found);
    } else if (type == "QLinearConv" || type == "ConvInteger") {
        checkConvolutionPads(*op.as<QuantizedConvolution>(), data, found);
    } else if (type == "ConvTranspose") {
        checkOutputPadding(*op.as<TransposedConvolution>(), data, found);
    } else if (type == "MaxPool" || type == "AveragePool" || type == "LpPool") {
        checkPoolPads(*op.as<Pooling>(), data, found);
    } else if (type == "MaxUnpool") {
        checkPadCount(*op.as<Unpooling>(), data, found);
    } else if (type == "Upsample") {
        checkUpsampleScales(*op.as<Resize>(), found);
    } else if (type == "Split" && opset >= 18) {
        checkSplitSizes(node, found);
    } else if (type == "ConstantOfShape") {
        checkFillValue(*node.source, found);
    } else if (type == "Range") {
        checkRangeScalars(*op.as<Range>(), node, found);
    } else if (type == "Dropout") {
        checkDropoutRatio(*op.as<Dropout>(), found);
    } else if (type == "BatchNormalization" && opset >= 14) {
        checkStatisticsOutputs(*op.as<BatchNormalization>(), node, found);
    } else if (opset < 8 && (type == "Sum" || type == "Mean" || type == "Min" || type == "Max")) {
        checkEqualShapes(node, facts, found);
    } else if (type == "Cast") {
        if (op.as<Cast>()->to == DType::Unknown) found.emplace_back("the attribute 'to' names no element type");
    } else if (type == "RoiAlign") {
        if (op.as<RoiPool>()->samples < 0) found.emplace_back("the attribute 'sampling_ratio' must not be negative");
    } else if (type == "Mod" && opset < 28) {
        if (isFloat(data.dtype) && op.as<Elementwise>()->function == BinaryFunction::Mod)
            found.emplace_back("before opset 28 the attribute 'fmod' must be 1 for floating-point inputs");
    } else if (type == "RotaryEmbedding" && node.source->domain.empty()) {
        if (data.rank() == 3 && op.as<RotaryEmbedding>()->heads < 1)
            found.emplace_back("the attribute 'num_heads' is required for an input of rank 3");
    }
}

}  // namespace graphstep
