#include "core/ops/quantization/quantize_linear.h"

#include "core/kernels/binary.h"
#include "core/kernels/copy.h"
#include "core/kernels/quantize.h"
#include "core/kernels/statistics.h"
#include "core/ops/lowering.h"
#include "core/ops/math/reduce.h"
#include "core/ops/pointwise.h"

#include <cmath>

namespace graphstep {
namespace {

/// A scale or zero point in a shape that broadcasts against the data.
Tensor spreadOverData(const Quantize& op, const Tensor& parameter, const Tensor& data) {
    if (!parameter) return {};
    if (numbersOf(parameter).count() == 1) return parameter.reshaped({});
    const int axis = op.axis.resolve(data.rank());
    if (op.blockSize == 0) {
        Extents extents(data.rank() - axis, 1);
        extents[0] = parameter.count();
        return parameter.reshaped(extents);
    }
    // Each element is repeated over its block; the last block may be short.
    Tensor spread = Tensor::allocate(parameter.dtype(), data.extents());
    if (spread.count() == 0) return spread;
    const std::int64_t inner = elementCount(std::span(data.extents()).subspan(axis + 1));
    const std::int64_t length = data.extents()[axis];
    const std::int64_t outer = data.count() / (length * inner);
    const std::int64_t size = std::min(op.blockSize, length);
    const Ints from{parameter.extents()[axis] * inner, inner, 0, 1};
    const Ints to{length * inner, size * inner, inner, 1};
    const std::int64_t whole = length / size;
    kernels::stridedCopy(Ints{outer, whole, size, inner}, parameter.view(), {0, from}, spread.target(), {0, to});
    if (length % size != 0)
        kernels::stridedCopy(Ints{outer, 1, length % size, inner}, parameter.view(), {whole * inner, from},
                             spread.target(), {whole * size * inner, to});
    return spread;
}

void inferParameterShape(const Quantize& op, Inference& facts, const Port& parameter) {
    const Port data = facts.input(0);
    if (!data.rank() || parameter.count().constant().value_or(1) == 1) return;
    if (op.blockSize == 0)
        return facts.setShape(parameter, {data[op.axis]}, "there is a scale for each position along the axis");
    Sizes dims = data.dims();
    Size& blocks = dims[op.axis.resolve(*data.rank())];
    blocks = ceilDiv(blocks, op.blockSize);
    facts.setShape(parameter, dims, "there is a scale for each block");
}

}  // namespace

void Quantize::infer(Inference& facts) const {
    const Port data = facts.input(0);
    const Port scale = facts.input(1);
    const Port zeroPoint = facts.input(2);
    const Port output = facts.output();
    if (blockSize < 0) throw Error("the block size {} is negative", blockSize);
    facts.setType(output, resultType, "it is asked for this type");
    facts.sameType({inverse ? data : output, zeroPoint}, "the zero point has the quantized type");
    if (resultType == DType::Unknown && inverse) facts.sameType({scale, output}, "reals have the scale's type");
    if (resultType == DType::Unknown && !inverse && !zeroPoint.present())
        facts.setType(output, DType::UInt8, "quantized values are uint8 unless a zero point says otherwise");
    facts.sameShape({data, output}, elementByElement);
    inferParameterShape(*this, facts, scale);
    inferParameterShape(*this, facts, zeroPoint);
}

LayoutAnswer Quantize::under(const LayoutQuestion& question) const {
    const Fact& scale = question.input(1);
    if (scale.count() == Dim(1)) return question.dataFollows(makeOperator(*this), worksOnEachElement);
    if (!scale.shape) return LayoutAnswer::refusal("has a scale of unknown shape");
    Quantize moved = *this;
    moved.axis = question.moved(axis);
    std::string reason = fmt::format("has its scales along {}, wherever that is", question.letter(axis));
    return blockSize == 0 ? question.dataFollows(makeOperator(moved), std::move(reason))
                          : question.allPortsFollow(makeOperator(moved), std::move(reason));
}

void Quantize::run(Execution& io) const {
    const kernels::View data = numbersOf(io.input(0));
    const Tensor scale = spreadOverData(*this, io.input(1), io.input(0));
    const Tensor zeroPoint = spreadOverData(*this, io.input(2), io.input(0));
    numbersOf(io.output());
    if (inverse) return kernels::dequantize(data, scale.view(), zeroPoint.view(), io.output().target());
    const DType division = precision == DType::Unknown ? scale.dtype() : precision;
    if (!isFloat(division) || byteSize(division) != 2)
        return kernels::quantize(data, scale.view(), zeroPoint.view(), io.output().target(), saturate);
    // A quotient rounded to 16 bits can round to another integer.
    Tensor quotient = Tensor::allocate(division, io.input(0).extents());
    kernels::binary(kernels::BinaryFunction::Div, io.input(0).cast(division).view(), scale.view(), quotient.target());
    kernels::quantize(quotient.view(), Tensor::scalar(1.0F).view(), zeroPoint.view(), io.output().target(), saturate);
}

Dim Quantize::operations(const PortFacts& ports) const {
    return 2 * ports.output().count();
}

void DynamicQuantize::infer(Inference& facts) const {
    facts.sameShape({facts.input(0), facts.output(0)}, elementByElement);
    for (const int index : {0, 2}) facts.setType(facts.output(index), DType::UInt8, "quantized values are uint8");
    facts.setType(facts.output(1), DType::Float32, "the scale is float32");
    for (const int index : {1, 2}) facts.setShape(facts.output(index), {}, "one range serves all elements");
}

LayoutAnswer DynamicQuantize::under(const LayoutQuestion& question) const {
    return question.dataFollows(makeOperator(*this), worksOnEachElement);
}

void DynamicQuantize::run(Execution& io) const {
    constexpr float quantizedMax = 255;
    const kernels::Statistics range = kernels::statistics(numbersOf(io.input(0)));
    const auto low = static_cast<float>(range.negativeInfinities > 0 ? -HUGE_VAL : std::fmin(range.min, 0));
    const auto high = static_cast<float>(range.positiveInfinities > 0 ? HUGE_VAL : std::fmax(range.max, 0));
    const float step = low == high ? 1 : (high - low) / quantizedMax;
    const Tensor scale = Tensor::scalar(step);
    const Tensor zeroPoint = Tensor::scalar(std::fmin(std::nearbyint(-low / step), quantizedMax)).cast(DType::UInt8);
    kernels::quantize(io.input(0).view(), scale.view(), zeroPoint.view(), io.output(0).target());
    io.setOutput(1, scale);
    io.setOutput(2, zeroPoint);
}

Tensor dequantizedValues(const Tensor& quantized, const Quantization& quantization) {
    std::vector<Tensor> operands{quantized, quantization.scale.cast(DType::Float32)};
    if (quantization.zeroPoint) operands.push_back(quantization.zeroPoint.cast(quantized.dtype()));
    return compute(Quantize{.inverse = true, .axis = quantization.axis, .blockSize = quantization.blockSize}, operands);
}

Tensor quantizedValues(const Tensor& reals, const Quantization& quantization, DType dtype) {
    std::vector<Tensor> operands{reals.cast(DType::Float32), quantization.scale.cast(DType::Float32)};
    if (quantization.zeroPoint) operands.push_back(quantization.zeroPoint.cast(dtype));
    return compute(Quantize{.axis = quantization.axis, .blockSize = quantization.blockSize, .resultType = dtype},
                   operands);
}

void Quantize::lower(Lowering& lowering) const {
    using enum BinaryFunction;
    const ValueId data = lowering.input(0);
    const DType result = lowering.ports().output().dtype;
    const DType real = lowering.dtype(lowering.input(1));
    const DType quantized = inverse ? lowering.dtype(data) : result;
    if (blockSize != 0 || !isInteger(quantized) || bitSize(quantized) < 8 || real != DType::Float32) return;
    const auto parameter = [&](int index) {
        const ValueId given = lowering.cast(lowering.input(index), real);
        if (lowering.fact(given).count() == Dim(1)) return lowering.reshape(given, {});
        return lowering.extend(given, lowering.rank(data) - 1 - axis.resolve(lowering.rank(data)));
    };
    ValueId x = lowering.cast(data, real);
    if (!inverse) x = lowering.unary(UnaryFunction::Round, lowering.binary(Div, x, parameter(1)));
    if (lowering.input(2)) x = lowering.binary(inverse ? Sub : Add, x, parameter(2));
    const double values = std::exp2(bitSize(quantized));
    const double lowest = isSigned(quantized) ? -values / 2 : 0;
    x = inverse ? lowering.binary(Mul, x, parameter(1))
                : lowering.unary(UnaryFunction::Clip, x, lowest, lowest + values - 1);
    lowering.setOutput(0, lowering.cast(x, result));
}

void DynamicQuantize::lower(Lowering& lowering) const {
    using enum BinaryFunction;
    constexpr double quantizedMax = 255;
    const ValueId data = lowering.input(0);
    const ValueId low =
        lowering.binary(Min, lowering.add(Reduce{.reduction = Reduction::Min, .keepDims = false}, {data}), 0.0);
    const ValueId high =
        lowering.binary(Max, lowering.add(Reduce{.reduction = Reduction::Max, .keepDims = false}, {data}), 0.0);
    const ValueId step = lowering.binary(Div, lowering.binary(Sub, high, low), quantizedMax);
    const ValueId scale = lowering.add(Where{}, {lowering.binary(Equal, low, high), lowering.number(1, data), step});
    const ValueId zero =
        lowering.unary(UnaryFunction::Round, lowering.binary(Div, lowering.unary(UnaryFunction::Neg, low), scale));
    const ValueId zeroPoint = lowering.cast(lowering.binary(Min, zero, quantizedMax), DType::UInt8);
    lowering.setOutput(0, lowering.add(Quantize{}, {data, scale, zeroPoint}));
    lowering.setOutput(1, scale);
    lowering.setOutput(2, zeroPoint);
}

}  // namespace graphstep
