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

#include <bit>
#include <cmath>

namespace graphstep {
namespace {

using kernels::Multiplier;

/// Broadcasts, and has the type of `a`.
Tensor combinedLevels(BinaryFunction function, const Tensor& a, const Tensor& b) {
    return compute(Elementwise{function}, {a, b.cast(a.dtype())});
}

/// A scale or zero point in a shape that broadcasts against levels of this rank.
Tensor spreadParameter(const Tensor& parameter, Axis axis, int rank) {
    if (parameter.count() == 1) return parameter.reshaped({});
    Extents extents(rank - axis.resolve(rank), 1);
    extents[0] = parameter.count();
    return parameter.reshaped(extents);
}

std::pair<std::int64_t, std::int64_t> rangeOfLevels(DType dtype) {
    if (!isInteger(dtype) || bitSize(dtype) > 32) throw Error("{} cannot hold levels", nameOf(dtype));
    const std::int64_t count = std::int64_t{1} << bitSize(dtype);
    return isSigned(dtype) ? std::pair(-count / 2, count / 2 - 1) : std::pair(std::int64_t{0}, count - 1);
}

Tensor clampedLevels(const Tensor& numbers, std::pair<std::int64_t, std::int64_t> range, DType dtype) {
    Tensor levels = Tensor::allocate(dtype, numbers.extents());
    kernels::unary(UnaryFunction::Clip, numbers.view(), levels.target(), static_cast<double>(range.first),
                   static_cast<double>(range.second));
    return levels;
}

Tensor roundedAway(const Tensor& reals) {
    return compute(Unary{UnaryFunction::RoundAway}, {reals});
}

/// x × relu6(x + 3) / 6, with both factors as 16-bit fractions.
std::int64_t hardSwishLevel(std::int64_t centred, float inputScale, float outputScale) {
    const auto saturated = [](std::int64_t number) { return std::clamp<std::int64_t>(number, INT16_MIN, INT16_MAX); };
    const auto timesFraction = [](std::int64_t number, const Multiplier& factor) {
        const std::int64_t fraction = std::min<std::int64_t>((factor.fraction + (1 << 15)) >> 16, INT16_MAX);
        return (number * fraction + (1 << 14)) >> 15;
    };
    const double fineScale = inputScale / 128;
    const Multiplier toOutput(static_cast<float>(fineScale / outputScale));
    const Multiplier toGate(static_cast<float>(fineScale / (3.0F / 32768)));
    const std::int64_t fine = saturated(centred * 128);
    std::int64_t gate = timesFraction(saturated(fine << std::max(toGate.shift - 1, 0)), toGate);
    gate = toGate.shift > 0 ? saturated(gate * 2) : kernels::roundedShift(gate, -toGate.shift);
    const std::int64_t product = ((gate + 32768) >> 1) * timesFraction(fine, toOutput) / 32768;
    return toOutput.shift > 0 ? product << toOutput.shift : kernels::roundedShift(product, -toOutput.shift);
}

/// One call of an operator whose first input and whose one result are levels with a single scale each.
class IntegerRun {
public:
    IntegerRun(const Quantized& op, const Execution& io)
        : m_op(op), m_io(io), m_result(op.results[0]), m_resultScale(m_result.levels->scale.elements<float>()[0]),
          m_resultZero(m_result.levels->zeroPoint.elements<std::int64_t>()[0]) {}

    Tensor result() const {
        const Operator& inner = *m_op.inner;
        if (m_op.multiplies()) return m_op.levelsOf(1) ? product() : Tensor();
        if (inner.as<Cast>()) return finished(scaled(centred(0), static_cast<double>(scale(0)) / m_resultScale));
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
    float scale(int input) const { return m_op.levelsOf(input)->scale.elements<float>()[0]; }
    bool isWide() const { return byteSize(m_io.input(0).dtype()) > 1; }

    /// Less its zero point.
    Tensor centred(int input, DType type = DType::Int64) const {
        const Quantization& levels = *m_op.levelsOf(input);
        const Tensor& tensor = m_io.input(input);
        return combinedLevels(BinaryFunction::Sub, tensor.cast(type),
                              spreadParameter(levels.zeroPoint, levels.axis, tensor.rank()));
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

    /// The levels that the type holds and that stand for reals within bounds.
    std::pair<std::int64_t, std::int64_t> rangeWithin(const kernels::Clamp& bounds) const {
        const auto [lowest, highest] = rangeOfLevels(m_result.dtype);
        const auto levelOf = [&, low = lowest, high = highest](double real) {
            const double level =
                m_resultZero + static_cast<double>(std::round(static_cast<float>(real) / m_resultScale));
            return static_cast<std::int64_t>(std::clamp<double>(level, low, high));
        };
        return {levelOf(bounds.low), levelOf(bounds.high)};
    }

    Tensor finished(const Tensor& centredResult, std::optional<kernels::Clamp> bounds = {}) const {
        return clampedLevels(combinedLevels(BinaryFunction::Add, centredResult, Tensor::scalar(m_resultZero)),
                             rangeWithin(bounds.value_or(clampFor(m_op.activation))), m_result.dtype);
    }

    Tensor product() const {
        // In float64 the sums are exact.
        std::vector<Tensor> inputs = inputsByPosition(m_op, m_io);
        inputs[m_op.dataInputs[0]] = centred(0, DType::Float64);
        inputs[m_op.dataInputs[1]] = derivedFrom(m_io, 1, [&] { return centred(1, DType::Float64); });
        const Tensor& bias = m_io.input(2);
        if (bias && !isInteger(bias.dtype())) throw Error("levels take an integer bias, not {}", nameOf(bias.dtype()));
        if (bias) inputs[m_op.dataInputs[2]] = bias.cast(DType::Float64);
        const LayoutChange toLast = toChannelsLast(*m_op.inner);
        const Tensor sums = relaid(runInside(m_op, *m_op.inner, m_io, std::move(inputs), DType::Float64)[0], toLast);

        const Quantization& weights = *m_op.levelsOf(1);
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
        if (isDense) return finished(roundedAway(combinedLevels(BinaryFunction::Mul, sums, Tensor::list(factors))));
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
        const Tensor below =
            combinedLevels(BinaryFunction::Mul, combinedLevels(BinaryFunction::Min, data, zero), slopes);
        return finished(combinedLevels(BinaryFunction::Add, scaled(below, negative),
                                       scaled(combinedLevels(BinaryFunction::Max, data, zero), positive)));
    }

    /// For 8-bit data, through a table of what `centredResult` makes of each level less the zero point.
    Tensor tabulated(const std::function<std::int64_t(std::int64_t)>& centredResult) const {
        if (isWide()) return {};
        const std::int64_t zero = m_op.levelsOf(0)->zeroPoint.elements<std::int64_t>()[0];
        Ints table;
        for (std::int64_t level = 0; level < 256; ++level)
            table.push_back(
                centredResult((level >= 128 && isSigned(m_io.input(0).dtype()) ? level - 256 : level) - zero));
        return compute(Gather{}, {finished(Tensor::list(table)), m_io.input(0).cast(DType::Int64)});
    }

    Tensor mapped(const Unary& unary) const {
        const float ratio = scale(0) / m_resultScale;
        switch (unary.function) {
        case UnaryFunction::Relu:
        case UnaryFunction::Clip:
            return finished(scaled(centred(0), ratio),
                            clampFor(kernels::Activation{unary.function, unary.alpha, unary.beta}));
        case UnaryFunction::Abs: return finished(scaled(compute(unary, {centred(0)}), ratio));
        case UnaryFunction::LeakyRelu:
            return sloped(centred(0), Tensor::scalar(1), scale(0) * static_cast<float>(unary.alpha) / m_resultScale,
                          ratio);
        case UnaryFunction::HardSwish:
            multiplierOf(scale(0) * 32768 / std::min(m_resultScale, 1.0F));
            return tabulated([&](std::int64_t level) { return hardSwishLevel(level, scale(0), m_resultScale); });
        case UnaryFunction::Rsqrt: {
            constexpr double precision = 1 << 20;
            const Multiplier toResult = multiplierOf(1 / (std::sqrt(scale(0)) * m_resultScale) / precision);
            return tabulated([&](std::int64_t level) {
                return level <= 0 ? INT32_MAX : toResult.times(std::llround(precision / std::sqrt(level)));
            });
        }
        case UnaryFunction::Sqrt: {
            // The root is truncated, not rounded.
            const Tensor roots = compute(unary, {m_op.levelsOf(0)->realValues(m_io.input(0))});
            return finished(
                combinedLevels(BinaryFunction::Div, roots, Tensor::scalar(m_resultScale)).cast(DType::Int64));
        }
        default: return {};
        }
    }

    Tensor combined(BinaryFunction function) const {
        using enum BinaryFunction;
        if (m_io.inputCount() != 2 || !m_op.levelsOf(1) || m_op.levelsOf(1)->scale.count() != 1) return {};
        const float productFactor = scale(0) * scale(1) / m_resultScale;
        if (function == Mul) return finished(scaled(combinedLevels(Mul, centred(0), centred(1)), productFactor));
        if (function == PRelu) return sloped(centred(0), centred(1), productFactor, scale(0) / m_resultScale);
        if (function != Add && function != Sub && function != SquaredDifference) return {};

        const auto isPowerOfTwo = [](float number) { return std::exp2(std::round(std::log2(number))) == number; };
        if (m_op.shiftsOperands && isWide() &&
            std::ranges::all_of(std::array{scale(0), scale(1), m_resultScale}, isPowerOfTwo)) {
            const auto shifted = [&](int input) {
                const Tensor ratio = Tensor::scalar(static_cast<double>(scale(input)) / m_resultScale);
                return roundedAway(combinedLevels(Mul, centred(input, DType::Float64), ratio));
            };
            return finished(combinedLevels(function, shifted(0), shifted(1)));
        }

        // Both operands are first brought to one fine scale.
        const int bits = function == SquaredDifference ? (isWide() ? 0 : 7) : (isWide() ? 15 : 20);
        const double common = 2 * static_cast<double>(std::max(scale(0), scale(1)));
        const auto aligned = [&](int input) {
            return scaled(combinedLevels(Mul, centred(input), Tensor::scalar(1 << bits)), scale(input) / common);
        };
        const double unit = std::ldexp(common, -bits);
        return finished(scaled(combinedLevels(function, aligned(0), aligned(1)),
                               (function == SquaredDifference ? unit * unit : unit) / m_resultScale));
    }

    Tensor reduced(Reduce reduce) const {
        const bool isMean = reduce.reduction == Reduction::Mean;
        if ((!isMean && reduce.reduction != Reduction::Sum) || m_io.input(0).count() == 0) return {};
        reduce.reduction = Reduction::Sum;
        std::vector<Tensor> inputs = inputsByPosition(m_op, m_io);
        inputs[m_op.dataInputs[0]] = centred(0);
        const Tensor sums =
            runInside(m_op, FamilyOperator(std::move(reduce)), m_io, std::move(inputs), DType::Int64)[0];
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
        kernels::softmaxOfLevels(numbers.target(), step);
        return finished(numbers);
    }

    Tensor normalized(const LpNormalization& norm) const {
        const Tensor& data = m_io.input(0);
        if (isWide() || m_resultScale != 1.0F / 128 || norm.axis.resolve(data.rank()) != data.rank() - 1) return {};
        Tensor numbers = centred(0);
        kernels::normalizeQuantizedRows(numbers.target(), !isSigned(data.dtype()));
        return finished(numbers);
    }

    /// The stored values are copied whatever the scales, and the border is the result's zero point unless it is given.
    Tensor padded(Pad pad) const {
        if (!pad.value.present()) pad.value = Operand(Tensor::scalar(m_resultZero).cast(m_result.dtype));
        if (m_io.input(0).dtype() != m_result.dtype) return {};
        return runInside(m_op, FamilyOperator(std::move(pad)), m_io, inputsByPosition(m_op, m_io), m_result.dtype)[0];
    }

    /// A 16-bit part is copied whatever its scale. An 8-bit one with another scale is converted in float32.
    Tensor joined() const {
        if (m_op.activation) return {};
        std::vector<Tensor> inputs = inputsByPosition(m_op, m_io);
        for (int input = 0; input < m_io.inputCount(); ++input) {
            const Quantization* own = m_op.levelsOf(input);
            if (!own || own->scale.count() != 1 || m_io.input(input).dtype() != m_result.dtype) return {};
            const std::int64_t zero = own->zeroPoint.elements<std::int64_t>()[0];
            if (isWide() || (scale(input) == m_resultScale && zero == m_resultZero)) continue;
            const float factor = scale(input) * (1 / m_resultScale);
            const Tensor products =
                combinedLevels(BinaryFunction::Mul, m_io.input(input).cast(DType::Float32), Tensor::scalar(factor));
            const Tensor offset = Tensor::scalar(static_cast<float>(zero) * factor);
            inputs[m_op.dataInputs[input]] =
                finished(roundedAway(combinedLevels(BinaryFunction::Sub, products, offset)));
        }
        return runInside(m_op, *m_op.inner, m_io, std::move(inputs), m_result.dtype)[0];
    }

    Tensor resized(const Resize& resize) const {
        if (m_io.input(0).count() == 0 || m_io.input(0).rank() != resize.layout.rank()) return averaged();
        if (resize.layout.rank() != 4 || resize.interpolation != kernels::Interpolation::Linear) return averaged();
        const LayoutChange toLast = toChannelsLast(*m_op.inner);
        Extents extents;
        for (const char letter : {'N', 'H', 'W', 'C'})
            extents.push_back(m_io.outputExtents()[resize.layout.find(letter).value_or(0)]);
        const Tensor numbers = resizedQuantizedImages(relaid(m_io.input(0), toLast), extents, resize.coordinates);
        return relaid(clampedLevels(numbers, rangeOfLevels(m_result.dtype), m_result.dtype), toLast.inverse());
    }

    /// Pools or resizes the levels themselves, so the result has the data's scale whatever the file says.
    Tensor averaged() const {
        std::vector<Tensor> inputs = inputsByPosition(m_op, m_io);
        inputs[m_op.dataInputs[0]] = m_io.input(0).cast(DType::Float64);
        const Tensor means = runInside(m_op, *m_op.inner, m_io, std::move(inputs), DType::Float64)[0];
        // An exact half may have come out just short of it.
        const Tensor nudged = compute(Unary{UnaryFunction::Affine, 1 + 1e-12}, {means});
        return clampedLevels(roundedAway(nudged), rangeWithin(clampFor(m_op.activation)), m_result.dtype);
    }

    const Quantized& m_op;
    const Execution& m_io;
    const Quantized::Result& m_result;
    float m_resultScale;
    std::int64_t m_resultZero;
};

/// Each side is first rounded to 256ths, so values that are closer than that may be equal.
Tensor comparedQuantized(const Quantized& op, const Execution& io, BinaryFunction function) {
    const auto side = [&](int input) {
        const Quantization& own = *op.levelsOf(input);
        const Tensor centered =
            combinedLevels(BinaryFunction::Sub, io.input(input).cast(DType::Int64), own.zeroPoint.reshaped({}));
        Tensor numbers = combinedLevels(BinaryFunction::Mul, centered, Tensor::scalar(256));
        const Multiplier multiplier(own.scale.elements<float>()[0]);
        kernels::multiply(numbers.target(), {&multiplier, 1}, false);
        return numbers;
    };
    return compute(Elementwise{function}, {side(0), side(1)});
}

}  // namespace

Tensor integerResultOf(const Quantized& op, const Execution& io) {
    const auto hasOneScale = [](const Quantization* levels) { return levels && levels->scale.count() == 1; };
    if (const auto* test = op.inner->as<Elementwise>();
        test && kernels::isPredicate(test->function) && hasOneScale(op.levelsOf(0)) && hasOneScale(op.levelsOf(1)))
        return comparedQuantized(op, io, test->function);
    const bool fits = op.results.size() == 1 && op.results[0].levels && hasOneScale(&*op.results[0].levels) &&
                      hasOneScale(op.levelsOf(0)) && isInteger(io.input(0).dtype()) &&
                      byteSize(io.input(0).dtype()) <= 4;
    return fits ? IntegerRun(op, io).result() : Tensor();
}

Tensor nearestLevels(const Tensor& reals, const Quantized::Result& result) {
    const Quantization& levels = *result.levels;
    const auto spread = [&](const Tensor& parameter) { return spreadParameter(parameter, levels.axis, reals.rank()); };
    if (levels.scale.count() > 1 && reals.extents()[levels.axis.resolve(reals.rank())] != levels.scale.count())
        throw Error("{} scales do not fit its result of {}", levels.scale.count(), extentsText(reals.extents()));
    const Tensor steps =
        roundedAway(combinedLevels(BinaryFunction::Div, reals.cast(DType::Float32), spread(levels.scale)));
    const Tensor shifted =
        combinedLevels(BinaryFunction::Add, steps.cast(realTypeFor(result.dtype)), spread(levels.zeroPoint));
    return clampedLevels(shifted, rangeOfLevels(result.dtype), result.dtype);
}

std::vector<Tensor> inputsByPosition(const Quantized& op, const Execution& io) {
    std::vector<Tensor> inputs;
    inputs.reserve(op.inputs.size());
    for (int position = 0; position < op.inputs.size(); ++position)
        inputs.push_back(io.operand(Operand::fromInput(position)));
    return inputs;
}

std::vector<Tensor> runInside(const Quantized& op, const Operator& inner, const Execution& io,
                              std::vector<Tensor> inputs, DType realType) {
    std::vector<std::optional<Fact>> expected(io.outputCount());
    for (int index = 0; index < io.outputCount(); ++index) {
        const bool isLevels = index < op.results.size() && op.results[index].levels;
        if (io.hasOutput(index))
            expected[index] = Fact::of(isLevels ? realType : io.outputType(index), io.outputExtents(index));
    }
    Execution inside(std::move(inputs), op.dataInputs, 0, std::move(expected), nullptr);
    inner.run(inside);
    std::vector<Tensor> outputs = inside.takeOutputs();
    if (outputs.empty() || !outputs[0]) throw Error("its first output is missing");
    return outputs;
}

LayoutChange toChannelsLast(const Operator& op) {
    const Layout layout = op.writtenLayout(PortFacts({}, {}, {}));
    if (!layout.defined()) return {};
    return {layout, Layout::channelsLast(static_cast<int>(layout.primals().size()))};
}

}  // namespace graphstep
