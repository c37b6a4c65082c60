#include "passes/convert/real_form.h"

#include "core/ops/index/gather.h"
#include "core/ops/math/cast.h"
#include "core/ops/math/reduce.h"
#include "core/ops/nn/pooling.h"
#include "core/ops/quantization/qlinear_conv_matmul.h"
#include "core/ops/quantization/quantize_linear.h"
#include "core/ops/quantization/quantized_operator.h"
#include "core/ops/shape/concat.h"
#include "core/ops/shape/depth_space.h"
#include "core/ops/shape/expand.h"
#include "core/ops/shape/layout_transform.h"
#include "core/ops/shape/pad.h"
#include "core/ops/shape/reshape.h"
#include "core/ops/shape/slice.h"
#include "core/ops/shape/split.h"
#include "core/ops/shape/squeeze.h"
#include "core/ops/shape/transpose.h"
#include "core/ops/vision/resize.h"

namespace graphstep::converting {
namespace {

/// Reads scales and zero points. `isComplete` turns false at one that is not a constant.
struct ScaleReader {
    Tensor valueOf(const Operand& operand) {
        if (operand.literal() || !operand.present()) return operand.literal();
        const WeightPtr& weight = constants.at(operand.input());
        isComplete = isComplete && weight && weight->available();
        return isComplete ? weight->load() : Tensor();
    }

    QuantizationPtr read(const Operand& scale, const Operand& zeroPoint, Axis axis) {
        const Tensor scales = valueOf(scale);
        const Tensor zeros = valueOf(zeroPoint);
        if (!scales) return nullptr;
        isComplete = isComplete && scales.dtype() == DType::Float32 && scales.rank() <= 1 &&
                     (!zeros || isInteger(zeros.dtype()));
        return isComplete ? makeQuantization(scales.reals(), zeros ? zeros.integers() : Ints{0},
                                             scales.count() > 1 ? axis : Axis(0))
                          : nullptr;
    }

    /// From the data input `first` and the one after it.
    QuantizationPtr at(int first, Axis axis = {}) {
        const auto operand = [&](int index) {
            return ports.hasInput(index) ? Operand::fromInput(ports.dataInputs()[index]) : Operand();
        };
        return read(operand(first), operand(first + 1), axis);
    }

    const PortFacts& ports;
    const std::vector<WeightPtr>& constants;
    bool isComplete = true;
};

RealForm withFirstInputs(OperatorPtr op, const PortFacts& ports, std::size_t count) {
    RealForm form{std::move(op), ports.dataInputs()};
    form.dataInputs.resize(std::min(count, form.dataInputs.size()));
    while (form.dataInputs.back() < 0) form.dataInputs.pop_back();
    form.inputs.resize(ports.inputsByPosition().size());
    return form;
}

void scaleTheBias(RealForm& form, const PortFacts& ports) {
    if (!ports.hasInput(2) || !isInteger(ports.input(2).dtype)) return;
    const QuantizationPtr data = form.input(form.dataInputs[0]);
    const QuantizationPtr weights = form.input(form.dataInputs[1]);
    if (!data || !weights || data->scale.count() != 1) throw Error("its bias has no scale");
    form.inputs[form.dataInputs[2]] = quantizationOfSums(*data, *weights, Axis(ports.input(2).rank().value_or(1) - 1));
}

OperatorPtr operatorOnReals(const OperatorPtr& inner, const PortFacts& ports) {
    if (inner->as<Cast>()) return nullptr;
    if (const auto* pad = inner->as<Pad>(); pad && pad->value.input() >= 0) {
        Pad real = *pad;
        real.value = Operand::fromInput(pad->value.input());
        return makeOperator(std::move(real));
    }
    // Integer kernels of pooling keep the scale, while those of a mean may change it.
    const auto* pool = inner->as<Pooling>();
    if (!pool || !pool->global || pool->kind != kernels::PoolKind::Average) return inner;
    const Layout layout = inner->writtenLayout(ports);
    Ints axes;
    for (const char letter : layout.without("NC").primals()) axes.push_back(layout.find(letter).value());
    return axes.empty() ? inner : makeOperator(Reduce{Reduction::Mean, Operand(axes)});
}

RealForm formOfQuantized(const Quantized& op, ScaleReader& scales) {
    if (!op.obstacle.empty()) throw Error("{}", op.obstacle);
    if (op.dataRange != DynamicRange::None)
        throw Error("it quantizes its data dynamically, which only its own runtime does");
    RealForm form{operatorOnReals(op.inner, scales.ports), op.dataInputs, op.activation};
    for (const auto& [scale, zeroPoint, axis, blockSize] : op.inputs)
        form.inputs.push_back(scales.read(scale, zeroPoint, axis.value_or(Axis())));
    form.inputs.resize(scales.ports.inputsByPosition().size());
    for (const Quantized::Result& result : op.results) {
        const auto& [scale, zeroPoint, axis, blockSize] = result.quantization;
        form.outputs.push_back(scales.read(scale, zeroPoint, axis.value_or(Axis())));
    }
    if (op.multiplies() && scales.isComplete) scaleTheBias(form, scales.ports);
    return form;
}

std::optional<RealForm> formOfProduct(OperatorPtr real, Axis weightAxis, ScaleReader& scales) {
    RealForm form = withFirstInputs(std::move(real), scales.ports, 3);
    const QuantizationPtr data = form.inputs[form.dataInputs[0]] = scales.at(3);
    const QuantizationPtr weights = form.inputs[form.dataInputs[1]] = scales.at(5, weightAxis);
    form.outputs = {scales.at(7)};
    if (!data || !weights || data->scale.count() != 1) return std::nullopt;
    scaleTheBias(form, scales.ports);
    return form;
}

std::optional<RealForm> anyFormOf(const Operator& op, ScaleReader& scales) {
    const PortFacts& ports = scales.ports;
    if (const auto* quantized = op.as<Quantized>()) return formOfQuantized(*quantized, scales);
    if (const auto* convolution = op.as<QuantizedConvolution>())
        return formOfProduct(makeOperator(Convolution(*convolution)),
                             Axis(convolution->weightLayout.find('O').value_or(0)), scales);
    if (const auto* product = op.as<QuantizedMatMul>();
        product && !product->quantizesLeft && ports.input(1).rank() >= 2) {
        const double beta = isInteger(ports.input(2).dtype) ? product->scale : 1;
        const Gemm biased{product->transposeLeft,    product->transposeRight, product->scale, beta, {},
                          ports.input(0).rank() != 2};
        return formOfProduct(ports.hasInput(2) ? makeOperator(biased) : makeOperator(MatMul(*product)),
                             Axis(*ports.input(1).rank() - (product->transposeRight ? 2 : 1)), scales);
    }
    const auto* linear = op.as<Quantize>();
    if (!linear || linear->blockSize != 0 || !ports.input(0).rank()) return std::nullopt;
    const DType quantized = (linear->inverse ? ports.input(0) : ports.output()).dtype;
    const DType real = (linear->inverse ? ports.output() : ports.input(0)).dtype;
    if (!isInteger(quantized) || bitSize(quantized) < 8 || real != DType::Float32) return std::nullopt;
    RealForm form = withFirstInputs(nullptr, ports, 1);
    const bool isOneScale = ports.input(1).count() == Dim(1);
    const QuantizationPtr quantization =
        scales.at(1, isOneScale ? Axis() : Axis(linear->axis.resolve(*ports.input(0).rank())));
    (linear->inverse ? form.inputs[form.dataInputs[0]] : form.outputs.emplace_back()) = quantization;
    return form;
}

}  // namespace

std::optional<RealForm> realFormOf(const Operator& op, const PortFacts& ports,
                                   const std::vector<WeightPtr>& constants) {
    ScaleReader scales{ports, constants};
    std::optional<RealForm> form = anyFormOf(op, scales);
    return scales.isComplete ? form : std::nullopt;
}

bool onlyPicksValues(const Operator& op) {
    if (const auto* pool = op.as<Pooling>()) return pool->kind == kernels::PoolKind::Max && !pool->activation;
    if (const auto* resize = op.as<Resize>()) return resize->interpolation == kernels::Interpolation::Nearest;
    if (const auto* concat = op.as<Concat>()) return !concat->activation;
    return op.as<Reshape>() || op.as<Flatten>() || op.as<Squeeze>() || op.as<Unsqueeze>() || op.as<Transpose>() ||
           op.as<LayoutTransform>() || op.as<Slice>() || op.as<Split>() || op.as<Gather>() || op.as<DepthSpace>() ||
           op.as<Expand>() || op.as<Tile>();
}

QuantizationPtr quantizationOfSums(const Quantization& data, const Quantization& weights, Axis axis) {
    Reals scales = weights.scale.reals();
    for (double& scale : scales) scale *= data.scale.reals().front();
    return makeQuantization(scales, {0}, scales.size() > 1 ? axis : Axis(0));
}

}  // namespace graphstep::converting
