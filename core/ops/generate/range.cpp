#include "core/ops/generate/range.h"

#include "core/ops/lowering.h"
#include "core/ops/movement.h"

#include <cmath>

namespace graphstep {
namespace {

double roundedToType(DType dtype, double number) {
    if (dtype == DType::Float64) return number;
    if (dtype == DType::Float32) return static_cast<float>(number);
    return Tensor::scalar(number).cast(dtype).reals()[0];
}

/// As the runtimes count it: the distance is rounded to the operands' own precision.
Size realRangeLength(const Range& op, const Ports& bounds) {
    const double start = bounds[0].reals()->at(0);
    const double limit = bounds[1].reals()->at(0);
    const double delta = bounds[2].reals()->at(0);
    const DType dtype = bounds[0].dtype();
    const double distance =
        roundedToType(op.roundsQuotient || dtype == DType::Float64 ? dtype : DType::Float32, limit - start);
    const double length = std::ceil(roundedToType(op.roundsQuotient ? dtype : DType::Float64, distance / delta));
    if (!(length < 0x1p62)) throw Error("the range from {} to {} by {} has no end", start, limit, delta);
    return static_cast<std::int64_t>(std::max(length, 0.0));
}

void requireTowardLimit(const Ports& bounds) {
    const double start = bounds[0].reals()->at(0);
    const double limit = bounds[1].reals()->at(0);
    const double delta = bounds[2].reals()->at(0);
    if (delta > 0 ? start > limit : start < limit)
        throw Error("a step of {:g} does not lead from {:g} to {:g}", delta, start, limit);
}

Tensor steppedNumbers(double first, double step, Range::Stepping stepping, const Execution& io) {
    const DType type = stepping == Range::Stepping::Exact ? DType::Float64 : io.outputType();
    first = roundedToType(type, first);
    step = roundedToType(type, step);
    Tensor numbers = Tensor::allocate(DType::Float64, io.outputExtents());
    double index = 0;
    double next = first;
    for (double& number : numbers.writable<double>()) {
        if (stepping == Range::Stepping::Accumulated)
            number = std::exchange(next, roundedToType(type, next + step));
        else
            number = first + roundedToType(type, step * roundedToType(type, index++));
    }
    return numbers.cast(io.outputType());
}

/// For bounds that are fractions of expressions.
Size fractionalRangeLength(const Element& start, const Element& limit, const Element& delta) {
    const Dim distance = limit.numerator * start.denominator - start.numerator * limit.denominator;
    return ceilDiv(distance * delta.denominator, start.denominator * limit.denominator * delta.numerator);
}

}  // namespace

void Range::infer(Inference& facts) const {
    const Port result = facts.output();
    const Ports bounds{facts.operand(start), facts.operand(limit), facts.operand(delta)};
    if (dtype == DType::Unknown) facts.sameType(bounds, "the bounds have one type");
    facts.setType(result, dtype == DType::Unknown ? bounds[0].dtype() : dtype, "the numbers have the bounds' type");
    facts.setRank(result, 1, "a range is a list");
    const Size first = soleInteger(bounds[0], "the start");
    const Size end = soleInteger(bounds[1], "the limit");
    const Size step = soleInteger(bounds[2], "the step");
    if (step.constant() == 0) throw Error("the step must not be 0");
    if (!std::ranges::all_of(bounds, [](const Port& bound) { return bound.count().constant() == 1; })) return;

    Size length = step.constant() == 1 ? (first.constant() == 0 ? end : end - first) : ceilDiv(end - first, step);
    if (std::ranges::all_of(bounds, [](const Port& bound) { return bound.fact().exact(); })) {
        if (refusesWrongDirection) requireTowardLimit(bounds);
        if (!length.known() || (roundsQuotient && isFloat(bounds[0].dtype()))) length = realRangeLength(*this, bounds);
    }
    if (!length.known())
        length = fractionalRangeLength(bounds[0].elements()->at(0), bounds[1].elements()->at(0),
                                       bounds[2].elements()->at(0));
    if (!length.known()) {
        leaveToData(facts, result[0], "range", "the bounds are known only in a run");
        return;
    }
    if (isAtMost(0, length.dim()) != true) length = max(length, 0);
    facts.equate(result[0], length, "the range steps from its start to its limit");
    if (!facts.followsContents(result) || !isInteger(result.dtype())) return;
    if (!first.known() || !step.known()) return;
    Sizes numbers;
    for (std::int64_t i = 0; i < *result[0].constant(); ++i) numbers.push_back(first + step * i);
    facts.setContents(result, numbers, "the range steps from its start");
}

void Range::run(Execution& io) const {
    const bool whole = isInteger(io.operand(start).dtype()) && isInteger(io.operand(delta).dtype());
    if (!whole)
        return io.setOutput(
            0, steppedNumbers(io.operand(start).reals().at(0), io.operand(delta).reals().at(0), stepping, io));
    Tensor numbers = Tensor::allocate(DType::Int64, io.outputExtents());
    // Unsigned, since the step after the last number may overflow.
    std::uint64_t next = io.operand(start).integers().at(0);
    const std::uint64_t step = io.operand(delta).integers().at(0);
    for (std::uint64_t& number : numbers.writable<std::uint64_t>()) number = std::exchange(next, next + step);
    io.setOutput(0, numbers.cast(io.outputType()));
}

void RangeLike::infer(Inference& facts) const {
    facts.sameType(facts.ports());
    if (axis)
        facts.setShape(facts.output(), {facts.input(0)[*axis]}, "it counts along one axis");
    else
        facts.sameShape(facts.ports(), "it counts the elements");
}

void RangeLike::run(Execution& io) const {
    io.setOutput(0, steppedNumbers(start, step, stepping, io));
}

void Range::lower(Lowering& lowering) const {
    const DType type = lowering.ports().output().dtype;
    const auto scalar = [&](const Operand& operand) {
        return lowering.reshape(lowering.cast(lowering.operand(operand), type), {});
    };
    // The ways of counting that formats have. They differ only in the rounding of floats.
    const Range ways[] = {{},
                          {.stepping = Stepping::Accumulated},
                          {.stepping = Stepping::Accumulated, .roundsQuotient = true, .refusesWrongDirection = true}};
    for (Range way : ways) {
        if (!lowering.offer()) continue;
        if (isFloat(type) && (way.stepping != stepping || way.roundsQuotient != roundsQuotient))
            lowering.differsWhere("a range of floats is not exact in its type");
        const ValueId first = scalar(start);
        ValueId last = scalar(limit);
        const Tensor step = lowering.ports().value(delta);
        if (way.refusesWrongDirection && !refusesWrongDirection && step)
            last = lowering.binary(step.reals().at(0) > 0 ? BinaryFunction::Max : BinaryFunction::Min, last, first);
        way.start = lowering.asOperand(first);
        way.limit = lowering.asOperand(last);
        way.delta = lowering.asOperand(scalar(delta));
        return lowering.setOutput(0, lowering.spell(way, {}));
    }
}

}  // namespace graphstep
