#include "core/ops/quantization/min_max_quantize.h"

#include "core/ops/layers.h"
#include "core/ops/lowering.h"
#include "core/ops/pointwise.h"

#include <cmath>

namespace graphstep {
namespace {

void inferRangeBounds(Inference& facts, const Ports& bounds, std::optional<Axis> axis) {
    facts.sameShape({facts.input(0), facts.output()}, elementByElement);
    for (const Port& bound : bounds)
        if (axis && bound.rank() == 1 && bound[0].constant() != 1)
            facts.equate(bound[0], facts.input(0)[*axis], "each channel has its bounds");
        else if (bound.rank())
            facts.equate(bound.count(), 1, "a bound is a scalar");
}

/// Calls `map` with the bounds of each channel along `axis`, and applies the function that it returns to the channel.
template <class Map>
void mapBetweenBounds(Execution& io, const Tensor& lows, const Tensor& highs, std::optional<Axis> axis, Map map) {
    const Tensor input = io.input(0).cast(DType::Float32);
    Tensor result = workspaceFor(io, DType::Float32, input.extents());
    const Reals low = lows.reals();
    const Reals high = highs.reals();
    const auto channels = static_cast<std::int64_t>(std::max(low.size(), high.size()));
    const int next = channels > 1 ? axis.value().resolve(input.rank()) + 1 : 0;
    const std::int64_t run = elementCount(std::span(input.extents()).subspan(next));
    const std::span<const float> from = input.elements<float>();
    const std::span<float> to = result.writable<float>();
    for (std::int64_t channel = 0; input.count() > 0 && channel < channels; ++channel) {
        const auto each =
            map(static_cast<float>(low[channel % low.size()]), static_cast<float>(high[channel % high.size()]));
        for (std::int64_t start = channel * run; start < input.count(); start += channels * run)
            for (std::int64_t i = start; i < start + run; ++i) to[i] = each(from[i]);
    }
    deliver(io, result);
}

/// A range that has been shifted until 0 is one of its values.
struct NudgedRange {
    NudgedRange(const FakeQuantize& op, float low, float high) : isEmpty(low == 0 && high == 0) {
        const float first = op.narrow ? 1 : 0;
        const auto last = static_cast<float>((1 << op.bits) - 1);
        step = (high - low) / (last - first);
        stepsPerUnit = (last - first) / (high - low);
        const float zero = std::round(std::clamp(first - low / step, first, last));
        least = (first - zero) * step;
        most = (last - zero) * step;
    }

    bool isEmpty;
    float step;
    float stepsPerUnit;
    float least;
    float most;
};

}  // namespace

void FakeQuantize::infer(Inference& facts) const {
    if (bits < 2 || bits > 16) throw Error("it takes 2 to 16 bits, not {}", bits);
    facts.sameType({facts.input(0), facts.output()});
    inferRangeBounds(facts, {facts.operand(min), facts.operand(max)}, Axis(-1));
}

LayoutAnswer FakeQuantize::under(const LayoutQuestion& question) const {
    const bool perTensor = question.operand(min).count() == Dim(1) && question.operand(max).count() == Dim(1);
    if (!perTensor && question.moved(Axis(-1)) != Axis(-1))
        return LayoutAnswer::refusal("has bounds along the last axis");
    return question.dataFollows(makeOperator(*this), worksOnEachElement);
}

void FakeQuantize::run(Execution& io) const {
    mapBetweenBounds(io, io.operand(min), io.operand(max), Axis(-1), [&](float low, float high) {
        return [range = NudgedRange(*this, low, high)](float x) {
            const float inside = std::max(std::min(x, range.most), range.least);
            const float steps = std::floor((inside - range.least) * range.stepsPerUnit + 0.5F);
            return range.isEmpty ? 0 : steps * range.step + range.least;
        };
    });
}

void RangeDequantize::infer(Inference& facts) const {
    const DType quantized = facts.input(0).dtype();
    if (quantized != DType::Unknown && (!isInteger(quantized) || bitSize(quantized) > 32))
        throw Error("quantized values must be integers of at most 32 bits, not {}", nameOf(quantized));
    facts.setType(facts.output(), resultType, "dequantized values are reals");
    inferRangeBounds(facts, {facts.input(1), facts.input(2)}, axis);
}

void RangeDequantize::run(Execution& io) const {
    const DType type = io.input(0).dtype();
    const double count = std::exp2(bitSize(type));
    const auto lowest = static_cast<float>(isSigned(type) ? -count / 2 : 0);
    const auto steps = static_cast<float>(count - 1);
    mapBetweenBounds(io, io.input(1), io.input(2), axis, [&](float low, float high) {
        float step = (high - low) / steps;
        float origin = lowest;
        if (mapping == Mapping::Symmetric) {
            step = high / (lowest + steps);
            if (lowest < 0) step = std::max(step, low / (narrow ? lowest + 1 : lowest));
            low = origin = 0;
        } else if (mapping == Mapping::ShiftedEnds && step != 0) {
            low = std::round(low / step) * step;
        }
        return [=](float value) { return low + (value - origin) * step; };
    });
}

void FakeQuantize::lower(Lowering& lowering) const {
    const Tensor low = lowering.ports().value(min);
    const Tensor high = lowering.ports().value(max);
    if (!low || !high || low.count() != 1 || high.count() != 1) throw Error("its bounds must be two constants");
    const NudgedRange range(*this, static_cast<float>(low.reals()[0]), static_cast<float>(high.reals()[0]));
    if (range.isEmpty) return;
    ValueId x = lowering.unary(UnaryFunction::Clip, lowering.input(0), range.least, range.most);
    x = lowering.unary(UnaryFunction::Affine, lowering.binary(BinaryFunction::Sub, x, range.least), range.stepsPerUnit,
                       0.5);
    lowering.setOutput(
        0, lowering.unary(UnaryFunction::Affine, lowering.unary(UnaryFunction::Floor, x), range.step, range.least));
}

}  // namespace graphstep
