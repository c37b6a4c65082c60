#include "core/ops/quantization/integer_arithmetic.h"

#include "core/kernels/fixed_point.h"
#include "core/ops/index/gather.h"
#include "core/ops/layers.h"
#include "core/ops/math/cast.h"
#include "core/ops/math/elementwise.h"
#include "core/ops/math/matmul.h"
#include "core/ops/math/reduce.h"
#include "core/ops/nn/convolution.h"
#include "core/ops/nn/normalization.h"
#include "core/ops/nn/pooling.h"
#include "core/ops/nn/softmax.h"
#include "core/ops/quantization/integer_resize.h"
#include "core/ops/shape/concat.h"
#include "core/ops/shape/pad.h"
#include "core/ops/vision/resize.h"

#include "core/ops/port_facts.h"
#include "core/ops/quantization/quantize_linear.h"
#include <bit>
#include <cmath>

namespace graphstep {
namespace {

using kernels::Multiplier;

/// Broadcasts, and has the type of `a`.
Tensor binaryResult(BinaryFunction function, const Tensor& a, const Tensor& b) {
    return compute(Elementwise{function}, {a, b.cast(a.dtype())});
}

/// A scale or zero point in a shape that broadcasts against a tensor of this rank.
Tensor spreadParameter(const Tensor& parameter, Axis axis, int rank) {
    if (parameter.count() == 1) return parameter.reshaped({});
    Extents extents(rank - axis.resolve(rank), 1);
    extents[0] = parameter.count();
    return parameter.reshaped(extents);
}

std::pair<std::int64_t, std::int64_t> quantizedRange(DType dtype) {
    if (!isInteger(dtype) || bitSize(dtype) > 32) throw Error("{} cannot hold quantized values", nameOf(dtype));
    const std::int64_t count = std::int64_t{1} << bitSize(dtype);
    return isSigned(dtype) ? std::pair(-count / 2, count / 2 - 1) : std::pair(std::int64_t{0}, count - 1);
}

Tensor clampedIntegers(const Tensor& numbers, std::pair<std::int64_t, std::int64_t> range, DType dtype) {
    Tensor clamped = Tensor::allocate(dtype, numbers.extents());
    kernels::unary(UnaryFunction::Clip, numbers.view(), clamped.target(), static_cast<double>(range.first),
                   static_cast<double>(range.second));
    return clamped;
}

Tensor roundedAway(const Tensor& reals) {
    return compute(Unary{UnaryFunction::RoundAway}, {reals});
}

/// x × relu6(x + 3) / 6, with both factors as 16-bit fractions.
std::int64_t fixedPointHardSwish(std::int64_t centered, float inputScale, float outputScale) {
    const auto saturated = [](std::int64_t number) { return std::clamp<std::int64_t>(number, INT16_MIN, INT16_MAX); };
    const auto timesFraction = [](std::int64_t number, const Multiplier& factor) {
        const std::int64_t fraction = std::min<std::int64_t>((factor.fraction + (1 << 15)) >> 16, INT16_MAX);
        return (number * fraction + (1 << 14)) >> 15;
    };
    const double fineScale = inputScale / 128;
    const Multiplier toOutput(static_cast<float>(fineScale / outputScale));
    const Multiplier toGate(static_cast<float>(fineScale / (3.0F / 32768)));
    const std::int64_t fine = saturated(centered * 128);
    std::int64_t gate = timesFraction(saturated(fine << std::max(toGate.shift - 1, 0)), toGate);
    gate = toGate.shift > 0 ? saturated(gate * 2) : kernels::roundedShift(gate, -toGate.shift);
    const std::int64_t product = ((gate + 32768) >> 1) * timesFraction(fine, toOutput) / 32768;
    return toOutput.shift > 0 ? product << toOutput.shift : kernels::roundedShift(product, -toOutput.shift);
}

/// One call of an operator whose first input and whose one result are quantized with a single scale each.
class IntegerRun {
public:
    explicit IntegerRun(const InnerCall& call)
        : m_call(call), m_op(call.op), m_io(call.io), m_resultType(call.io.outputType()),
          m_resultScale(call.ofOutput(0)->scale.elements<float>()[0]),
          m_resultZero(call.ofOutput(0)->zeroPoint.elements<std::int64_t>()[0]) {}

    Tensor result() const {
        const Operator& inner = *m_op.inner;
        if (m_op.multiplies()) return m_call.ofInput(1) ? product() : Tensor();
        if (inner.as<Cast>()) return finished(scaled(centered(0), static_cast<double>(scale(0)) / m_resultScale));
        if (const auto* unary = inner.as<Unary>()) return mapped(*unary);
        if (const auto* pointwise = inner.as<Elementwise>()) return combined(pointwise->function);
        if (const auto* reduce = inner.as<Reduce>()) return reduced(*reduce);
        if (const auto* softmax = inner.as<Softmax>()) return shares(*softmax);
        if (const auto* resize = inner.as<Resize>()) return resized(*resize);
        if (const auto* pad = inner.as<Pad>()) return padded(*pad);
        if (const auto* norm = inner.as<LpNormalization>()) return normalized(*norm);
        if (inner.as<Concat>()) return joined();
        if (inner.as<Pooling>()) return averaged();
        return {};
    }

private:
    float scale(int input) const { return m_call.ofInput(input)->scale.elements<float>()[0]; }
    bool isWide() const { return byteSize(m_io.input(0).dtype()) > 1; }

    /// Less its zero point.
    Tensor centered(int input, DType type = DType::Int64) const {
        const Quantization& own = *m_call.ofInput(input);
        const Tensor& tensor = m_io.input(input);
        return binaryResult(BinaryFunction::Sub, tensor.cast(type),
                            spreadParameter(own.zeroPoint, own.axis, tensor.rank()));
    }

    /// In place, so `numbers` is a temporary.
    static Tensor scaled(Tensor numbers, const Multiplier& multiplier) {
        kernels::multiply(numbers.target(), {&multiplier, 1}, false);
        return numbers;
    }
    static Tensor scaled(Tensor numbers, double factor) { return scaled(std::move(numbers), multiplierOf(factor)); }
    static Multiplier multiplierOf(double factor) {
        if (!std::isfinite(factor)) throw Error("its scales are too far apart");
        return Multiplier(factor);
    }

    /// The quantized values that the type holds and that stand for reals within bounds.
    std::pair<std::int64_t, std::int64_t> rangeWithin(const kernels::Clamp& bounds) const {
        const auto [lowest, highest] = quantizedRange(m_resultType);
        const auto quantize = [&, low = lowest, high = highest](double real) {
            const double value =
                m_resultZero + static_cast<double>(std::round(static_cast<float>(real) / m_resultScale));
            return static_cast<std::int64_t>(std::clamp<double>(value, low, high));
        };
        return {quantize(bounds.low), quantize(bounds.high)};
    }

    Tensor finished(const Tensor& centeredResult, std::optional<kernels::Clamp> bounds = {}) const {
        return clampedIntegers(binaryResult(BinaryFunction::Add, centeredResult, Tensor::scalar(m_resultZero)),
                               rangeWithin(bounds.value_or(clampFor(m_op.activation))), m_resultType);
    }

    Tensor product() const {
        // In float64 the sums are exact.
        std::vector<Tensor> inputs = m_call.inputs();
        inputs[m_op.dataInputs[0]] = centered(0, DType::Float64);
        inputs[m_op.dataInputs[1]] = derivedFrom(m_io, 1, [&] { return centered(1, DType::Float64); });
        const Tensor& bias = m_io.input(2);
        if (bias && !isInteger(bias.dtype()))
            throw Error("quantized data takes an integer bias, not {}", nameOf(bias.dtype()));
        if (bias) inputs[m_op.dataInputs[2]] = bias.cast(DType::Float64);
        const LayoutChange toLast = m_call.toChannelsLast();
        const Tensor sums = relaid(m_call.run(*m_op.inner, std::move(inputs), DType::Float64)[0], toLast);

        const Quantization& weights = *m_call.ofInput(1);
        const auto scales = weights.scale.elements<float>();
        if (scales.size() > 1 && (weights.axis.resolve(m_io.input(1).rank()) != unitAxis() || sums.rank() == 0))
            throw Error("the weights' scales do not lie along the result's channels");
        const bool isDense = m_op.inner->as<Dense>() != nullptr;
        // Only the batched product multiplies the two scales in float32.
        const bool inFloat32 = m_op.inner->as<MatMul>() != nullptr;
        Reals factors;
        for (const float weight : scales)
            factors.push_back((inFloat32 ? scale(0) * weight : static_cast<double>(scale(0)) * weight) / m_resultScale);
        // A dense layer alone does not round its factors to fixed point.
        if (isDense) return finished(roundedAway(binaryResult(BinaryFunction::Mul, sums, Tensor::list(factors))));
        std::vector<Multiplier> multipliers;
        for (const double factor : factors) multipliers.push_back(multiplierOf(factor));
        Tensor numbers = sums.cast(DType::Int64);
        kernels::multiply(numbers.target(), multipliers, isWide() && bias.dtype() != DType::Int32);
        return relaid(finished(numbers), toLast.inverse());
    }

    /// The axis of the weights that becomes the result's channels.
    int unitAxis() const {
        const int rank = m_io.input(1).rank();
        if (const auto* product = m_op.inner->as<MatMul>()) return rank - (product->transposeRight ? 2 : 1);
        if (const auto* layer = m_op.inner->as<Convolution>()) return layer->weightLayout.find('O').value_or(0);
        const auto* layer = m_op.inner->as<TransposedConvolution>();
        return !layer ? 0 : layer->groups.value_or(1) == 1 ? layer->weightLayout.find('I').value_or(1) : -1;
    }

    /// `negative` scales the elements of `data` that are below zero, and `positive` the others.
    Tensor sloped(const Tensor& data, const Tensor& slopes, double negative, double positive) const {
        const Tensor zero = Tensor::scalar<std::int64_t>(0);
        const Tensor below = binaryResult(BinaryFunction::Mul, binaryResult(BinaryFunction::Min, data, zero), slopes);
        return finished(binaryResult(BinaryFunction::Add, scaled(below, negative),
                                     scaled(binaryResult(BinaryFunction::Max, data, zero), positive)));
    }

    /// For 8-bit data, through a table of what `centeredResult` makes of each value less the zero point.
    Tensor tabulated(const std::function<std::int64_t(std::int64_t)>& centeredResult) const {
        if (isWide()) return {};
        const std::int64_t zero = m_call.ofInput(0)->zeroPoint.elements<std::int64_t>()[0];
        Ints table;
        for (std::int64_t value = 0; value < 256; ++value)
            table.push_back(
                centeredResult((value >= 128 && isSigned(m_io.input(0).dtype()) ? value - 256 : value) - zero));
        return compute(Gather{}, {finished(Tensor::list(table)), m_io.input(0).cast(DType::Int64)});
    }

    Tensor mapped(const Unary& unary) const {
        const float ratio = scale(0) / m_resultScale;
        switch (unary.function) {
        case UnaryFunction::Relu:
        case UnaryFunction::Clip:
            return finished(scaled(centered(0), ratio),
                            clampFor(kernels::Activation{unary.function, unary.alpha, unary.beta}));
        case UnaryFunction::Abs: return finished(scaled(compute(unary, {centered(0)}), ratio));
        case UnaryFunction::LeakyRelu:
            return sloped(centered(0), Tensor::scalar(1), scale(0) * static_cast<float>(unary.alpha) / m_resultScale,
                          ratio);
        case UnaryFunction::HardSwish:
            multiplierOf(scale(0) * 32768 / std::min(m_resultScale, 1.0F));
            return tabulated([&](std::int64_t value) { return fixedPointHardSwish(value, scale(0), m_resultScale); });
        case UnaryFunction::Rsqrt: {
            constexpr double precision = 1 << 20;
            const Multiplier toResult = multiplierOf(1 / (std::sqrt(scale(0)) * m_resultScale) / precision);
            return tabulated([&](std::int64_t value) {
                return value <= 0 ? INT32_MAX : toResult.times(std::llround(precision / std::sqrt(value)));
            });
        }
        case UnaryFunction::Sqrt: {
            // The root is truncated, not rounded.
            const Tensor roots = compute(unary, {dequantizedValues(m_io.input(0), *m_call.ofInput(0))});
            return finished(binaryResult(BinaryFunction::Div, roots, Tensor::scalar(m_resultScale)).cast(DType::Int64));
        }
        default: return {};
        }
    }

    Tensor combined(BinaryFunction function) const {
        using enum BinaryFunction;
        if (m_io.inputCount() != 2 || !m_call.ofInput(1) || m_call.ofInput(1)->scale.count() != 1) return {};
        const float productFactor = scale(0) * scale(1) / m_resultScale;
        if (function == Mul) return finished(scaled(binaryResult(Mul, centered(0), centered(1)), productFactor));
        if (function == PRelu) return sloped(centered(0), centered(1), productFactor, scale(0) / m_resultScale);
        if (function != Add && function != Sub && function != SquaredDifference) return {};

        const auto isPowerOfTwo = [](float number) { return std::exp2(std::round(std::log2(number))) == number; };
        if (m_op.shiftsOperands && isWide() &&
            std::ranges::all_of(std::array{scale(0), scale(1), m_resultScale}, isPowerOfTwo)) {
            const auto shifted = [&](int input) {
                const Tensor ratio = Tensor::scalar(static_cast<double>(scale(input)) / m_resultScale);
                return roundedAway(binaryResult(Mul, centered(input, DType::Float64), ratio));
            };
            return finished(binaryResult(function, shifted(0), shifted(1)));
        }

        // Both operands are first brought to one fine scale.
        const int bits = function == SquaredDifference ? (isWide() ? 0 : 7) : (isWide() ? 15 : 20);
        const double common = 2 * static_cast<double>(std::max(scale(0), scale(1)));
        const auto aligned = [&](int input) {
            return scaled(binaryResult(Mul, centered(input), Tensor::scalar(1 << bits)), scale(input) / common);
        };
        const double unit = std::ldexp(common, -bits);
        return finished(scaled(binaryResult(function, aligned(0), aligned(1)),
                               (function == SquaredDifference ? unit * unit : unit) / m_resultScale));
    }

    Tensor reduced(Reduce reduce) const {
        const bool isMean = reduce.reduction == Reduction::Mean;
        if ((!isMean && reduce.reduction != Reduction::Sum) || m_io.input(0).count() == 0) return {};
        reduce.reduction = Reduction::Sum;
        std::vector<Tensor> inputs = m_call.inputs();
        inputs[m_op.dataInputs[0]] = centered(0);
        const Tensor sums = m_call.run(FamilyOperator(std::move(reduce)), std::move(inputs), DType::Int64)[0];
        Multiplier multiplier = multiplierOf(static_cast<double>(scale(0)) / m_resultScale);
        if (isMean) {
            const std::uint64_t count = m_io.input(0).count() / sums.count();
            const int bits = std::min({static_cast<int>(std::bit_width(count)) - 1, 31, 31 + multiplier.shift});
            multiplier.fraction = (multiplier.fraction << bits) / static_cast<std::int64_t>(count);
            multiplier.shift -= bits;
        }
        return finished(scaled(sums, multiplier));
    }

    Tensor shares(const Softmax& softmax) const {
        const Tensor& data = m_io.input(0);
        const double step = scale(0) / softmax.temperature;
        if (softmax.kind != kernels::SoftmaxKind::Plain || softmax.axis.resolve(data.rank()) != data.rank() - 1 ||
            isWide() || m_resultScale != 1.0F / 256 || !(step > 0))
            return {};
        Tensor numbers = data.cast(DType::Int64);
        kernels::quantizedSoftmax(numbers.target(), step);
        return finished(numbers);
    }

    Tensor normalized(const LpNormalization& norm) const {
        const Tensor& data = m_io.input(0);
        if (isWide() || m_resultScale != 1.0F / 128 || norm.axis.resolve(data.rank()) != data.rank() - 1) return {};
        Tensor numbers = centered(0);
        kernels::normalizeQuantizedRows(numbers.target(), !isSigned(data.dtype()));
        return finished(numbers);
    }

    /// The stored values are copied whatever the scales, and the border is the result's zero point unless it is given.
    Tensor padded(Pad pad) const {
        if (!pad.value.present()) pad.value = Operand(Tensor::scalar(m_resultZero).cast(m_resultType));
        if (m_io.input(0).dtype() != m_resultType) return {};
        return m_call.run(FamilyOperator(std::move(pad)), m_call.inputs(), m_resultType)[0];
    }

    /// A 16-bit part is copied whatever its scale. An 8-bit one with another scale is converted in float32.
    Tensor joined() const {
        if (m_op.activation) return {};
        std::vector<Tensor> inputs = m_call.inputs();
        for (int input = 0; input < m_io.inputCount(); ++input) {
            const Quantization* own = m_call.ofInput(input);
            if (!own || own->scale.count() != 1 || m_io.input(input).dtype() != m_resultType) return {};
            const std::int64_t zero = own->zeroPoint.elements<std::int64_t>()[0];
            if (isWide() || (scale(input) == m_resultScale && zero == m_resultZero)) continue;
            const float factor = scale(input) * (1 / m_resultScale);
            const Tensor products =
                binaryResult(BinaryFunction::Mul, m_io.input(input).cast(DType::Float32), Tensor::scalar(factor));
            const Tensor offset = Tensor::scalar(static_cast<float>(zero) * factor);
            inputs[m_op.dataInputs[input]] = finished(roundedAway(binaryResult(BinaryFunction::Sub, products, offset)));
        }
        return m_call.run(*m_op.inner, std::move(inputs), m_resultType)[0];
    }

    Tensor resized(const Resize& resize) const {
        if (m_io.input(0).count() == 0 || m_io.input(0).rank() != resize.layout.rank()) return averaged();
        if (resize.layout.rank() != 4 || resize.interpolation != kernels::Interpolation::Linear) return averaged();
        const LayoutChange toLast = m_call.toChannelsLast();
        Extents extents;
        for (const char letter : {'N', 'H', 'W', 'C'})
            extents.push_back(m_io.outputExtents()[resize.layout.find(letter).value_or(0)]);
        const Tensor numbers = resizedQuantizedImages(relaid(m_io.input(0), toLast), extents, resize.coordinates);
        return relaid(clampedIntegers(numbers, quantizedRange(m_resultType), m_resultType), toLast.inverse());
    }

    /// Pools or resizes the quantized values themselves, so the result has the data's scale whatever the file says.
    Tensor averaged() const {
        std::vector<Tensor> inputs = m_call.inputs();
        inputs[m_op.dataInputs[0]] = m_io.input(0).cast(DType::Float64);
        const Tensor means = m_call.run(*m_op.inner, std::move(inputs), DType::Float64)[0];
        // An exact half may have come out just short of it.
        const Tensor nudged = compute(Unary{UnaryFunction::Affine, 1 + 1e-12}, {means});
        return clampedIntegers(roundedAway(nudged), rangeWithin(clampFor(m_op.activation)), m_resultType);
    }

    const InnerCall& m_call;
    const Quantized& m_op;
    const Execution& m_io;
    DType m_resultType;
    float m_resultScale;
    std::int64_t m_resultZero;
};

/// Each side is first rounded to 256ths, so values that are closer than that may be equal.
Tensor comparedQuantized(const InnerCall& call, BinaryFunction function) {
    const auto side = [&](int input) {
        const Quantization& own = *call.ofInput(input);
        const Tensor centered =
            binaryResult(BinaryFunction::Sub, call.io.input(input).cast(DType::Int64), own.zeroPoint.reshaped({}));
        Tensor numbers = binaryResult(BinaryFunction::Mul, centered, Tensor::scalar(256));
        const Multiplier multiplier(own.scale.elements<float>()[0]);
        kernels::multiply(numbers.target(), {&multiplier, 1}, false);
        return numbers;
    };
    return compute(Elementwise{function}, {side(0), side(1)});
}

}  // namespace

Tensor integerResultOf(const InnerCall& call) {
    const auto hasOneScale = [](const Quantization* port) { return port && port->scale.count() == 1; };
    if (!hasOneScale(call.ofInput(0))) return {};
    if (const auto* test = call.op.inner->as<Elementwise>();
        test && kernels::isPredicate(test->function) && hasOneScale(call.ofInput(1)))
        return comparedQuantized(call, test->function);
    const DType dtype = call.io.input(0).dtype();
    const bool fits =
        call.op.results.size() == 1 && hasOneScale(call.ofOutput(0)) && isInteger(dtype) && byteSize(dtype) <= 4;
    return fits ? IntegerRun(call).result() : Tensor();
}

Tensor quantizedAwayFromZero(const Tensor& reals, const Quantization& quantization, DType dtype) {
    const auto spread = [&](const Tensor& parameter) {
        return spreadParameter(parameter, quantization.axis, reals.rank());
    };
    const Tensor steps =
        roundedAway(binaryResult(BinaryFunction::Div, reals.cast(DType::Float32), spread(quantization.scale)));
    const Tensor shifted =
        binaryResult(BinaryFunction::Add, steps.cast(realTypeFor(dtype)), spread(quantization.zeroPoint));
    return clampedIntegers(shifted, quantizedRange(dtype), dtype);
}

}  // namespace graphstep
