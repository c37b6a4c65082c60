#include "passes/convert/quantizer.h"

#include "core/formats/dialects.h"
#include "core/ir/dialect.h"
#include "core/ops/math/cast.h"
#include "core/ops/quantization/quantize_linear.h"
#include "core/ops/quantization/quantized_operator.h"

#include <cmath>

namespace graphstep::converting {
namespace {

/// The same real values as int8, which is what current kernels take.
QuantizationPtr shiftedToInt8(const Quantization& unsignedValues) {
    Ints zeroPoints = unsignedValues.zeroPoint.integers();
    for (std::int64_t& zeroPoint : zeroPoints) zeroPoint += INT8_MIN;
    return makeQuantization(unsignedValues.scale.reals(), std::move(zeroPoints), unsignedValues.axis);
}

bool hasConversionKernel(DType dtype, const Quantization& quantization) {
    const bool isSymmetric = quantization.zeroPoint.integers() == Ints{0};
    return dtype == DType::Int8 || dtype == DType::UInt8 ||
           (dtype == DType::Int16 && isSymmetric && quantization.scale.count() == 1);
}

/// The quantization under which `reals` are exactly values of the type. The scales may have moved to another axis.
QuantizationPtr exactQuantization(const Tensor& reals, const Quantization& known, DType dtype) {
    const bool hasOneScale = known.scale.count() == 1;
    for (int axis = 0; axis < (hasOneScale ? 1 : reals.rank()); ++axis) {
        if (!hasOneScale && reals.extents()[axis] != known.scale.count()) continue;
        QuantizationPtr moved = makeQuantization(known.scale.reals(), known.zeroPoint.integers(), Axis(axis));
        const Tensor again = dequantizedValues(nearestQuantized(reals, *moved, dtype), *moved);
        if (std::ranges::equal(again.elements<float>(), reals.elements<float>())) return moved;
    }
    return nullptr;
}

}  // namespace

Tensor nearestQuantized(const Tensor& reals, const Quantization& quantization, DType dtype) {
    const Reals scales = quantization.scale.reals();
    const Ints zeroPoints = quantization.zeroPoint.integers();
    const int next = scales.size() > 1 ? quantization.axis.resolve(reals.rank()) + 1 : reals.rank();
    const auto run = static_cast<std::size_t>(elementCount(std::span(reals.extents()).subspan(next)));
    const double count = std::exp2(bitSize(dtype));
    const double lowest = isSigned(dtype) ? -count / 2 : 0;
    Reals values = reals.reals();
    for (std::size_t index = 0; index < values.size(); ++index) {
        const std::size_t channel = index / run % scales.size();
        const double steps = scales[channel] == 0 ? 0 : std::round(values[index] / scales[channel]);
        values[index] = std::clamp(steps + static_cast<double>(zeroPoints[channel % zeroPoints.size()]), lowest,
                                   lowest + count - 1);
    }
    return Tensor::of(reals.extents(), values).cast(dtype);
}

bool convertsQuantization(const Node& node) {
    const auto* quantized = node.meaning.op ? node.meaning.op->as<Quantized>() : nullptr;
    return quantized && quantized->inner->as<Cast>();
}

Quantizer::Quantizer(Patch& patch, const Rewriter& graph, std::string name)
    : m_patch(patch), m_graph(graph), m_kernels(dialectNamed(graph.operators().dialect)->quantizesValues),
      m_name(std::move(name)) {}

ValueId Quantizer::convert(ValueId values, DType dtype, QuantizationPtr quantization) {
    Node node{.name = m_name + (quantization ? "_quantize" : "_dequantize"),
              .inputs = {values},
              .source = std::make_shared<const Source>(m_kernels->conversionTo(dtype))};
    const Value result{.stored = {dtype, m_patch.fact(values).shape}, .quantization = std::move(quantization)};
    Value input = m_patch.value(values);
    input.stored.dtype = m_patch.fact(values).dtype;
    node.meaning = meaningOf(node, {nullptr}, {{&input}, {&result}});
    return m_patch.add(std::move(node), {result}).front();
}

ValueId Quantizer::withScaleInputs(ValueId data, const Quantization& quantization, DType quantized, bool inverse) {
    const bool hasOneScale = quantization.scale.count() == 1;
    Ints zeroPoints = quantization.zeroPoint.integers();
    zeroPoints.resize(quantization.scale.count(), zeroPoints.front());
    const Extents extents = hasOneScale ? Extents() : quantization.scale.extents();
    const ValueId scale = m_patch.constant(m_name + "_scale", quantization.scale.reshaped(extents));
    const ValueId zeroPoint = m_patch.constant(m_name + "_zero_point", Tensor::of(extents, zeroPoints).cast(quantized));
    const Quantize op{inverse, hasOneScale ? Quantize().axis : quantization.axis};
    return m_patch.add(m_name + (inverse ? "_dequantize" : "_quantize"), makeOperator(op), {data, scale, zeroPoint});
}

ValueId Quantizer::dequantize(ValueId values, const QuantizationPtr& quantization) {
    const DType dtype = m_patch.fact(values).dtype;
    if (!m_kernels || !hasConversionKernel(dtype, *quantization) ||
        !sameQuantization(m_patch.value(values).quantization, quantization))
        return withScaleInputs(values, *quantization, dtype, true);
    if (dtype == DType::UInt8 && quantization->scale.count() == 1) {
        const QuantizationPtr shifted = shiftedToInt8(*quantization);
        const NodeId producer = m_patch.isNew(values) ? NodeId() : m_patch.value(values).producer;
        const ValueId before = producer && convertsQuantization(m_graph.now().node(producer))
                                   ? m_graph.now().node(producer).inputs[0]
                                   : ValueId();
        const bool wasInt8 = before && m_patch.fact(before).dtype == DType::Int8 &&
                             sameQuantization(m_patch.value(before).quantization, shifted);
        values = wasInt8 ? before : convert(values, DType::Int8, shifted);
    }
    return convert(values, DType::Float32, nullptr);
}

ValueId Quantizer::quantize(ValueId reals, const QuantizationPtr& quantization, DType dtype, ValueId original) {
    if (!m_kernels || !hasConversionKernel(dtype, *quantization))
        return withScaleInputs(reals, *quantization, dtype, false);
    if (dtype == DType::UInt8 && quantization->scale.count() == 1) {
        // A reader that dequantizes takes the int8 values, so the second node stays only where uint8 is needed.
        reals = convert(reals, DType::Int8, shiftedToInt8(*quantization));
        m_patch.setOrigin(reals, original);
    }
    return convert(reals, dtype, quantization);
}

ValueId Quantizer::constant(const std::string& name, const WeightPtr& reals, std::span<const StoredQuantized> origins) {
    for (auto [dtype, known, count] : origins) {
        // Such a target cannot dequantize a bias. It is quantized again when its layer is.
        if (m_kernels && !hasConversionKernel(dtype, *known)) continue;
        if (reals->dtype != DType::Float32 || !reals->available() || elementCount(reals->extents) != count) continue;
        if (m_kernels && dtype == DType::UInt8) std::tie(dtype, known) = std::pair(DType::Int8, shiftedToInt8(*known));
        const Tensor values = reals->load();
        const QuantizationPtr quantization = exactQuantization(values, *known, dtype);
        if (!quantization) continue;
        const WeightPtr stored = Weight::holding(nearestQuantized(values, *quantization, dtype));
        return Quantizer(m_patch, m_graph, name)
            .dequantize(m_patch.constant(name, stored, m_kernels ? quantization : nullptr), quantization);
    }
    return m_patch.constant(name, reals);
}

}  // namespace graphstep::converting
