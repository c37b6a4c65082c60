#include "core/ops/shape/roll.h"

#include "core/ops/movement.h"

namespace graphstep {

void Roll::infer(Inference& facts) const {
    facts.sameType(facts.ports());
    facts.sameShape(facts.ports(), "elements only change places");
    facts.equate(facts.operand(shifts).count(), facts.operand(axes).count(), "each axis has a shift");
    if (const auto rank = facts.input(0).rank())
        for (const std::int64_t axis : facts.operand(axes).constants().value_or(Ints())) Axis(axis).resolve(*rank);
}

LayoutAnswer Roll::under(const LayoutQuestion& question) const {
    const Tensor named = question.value(axes);
    if (!named) return LayoutAnswer::refusal("shifts axes that are not known before it runs");
    Roll moved = *this;
    if (const Ints places = question.moved(named.integers()); places != named.integers())
        moved.axes = Operand(Tensor::of(named.extents(), places));
    return question.dataFollows(makeOperator(std::move(moved)), "shifts the same axes, wherever they are");
}

void Roll::run(Execution& io) const {
    Tensor result = io.input(0);
    const Ints amounts = io.operand(shifts).integers();
    const Ints named = io.operand(axes).integers();
    for (std::size_t index = 0; index < named.size() && result.count() > 0; ++index) {
        const int axis = Axis(named[index]).resolve(result.rank());
        const std::int64_t extent = result.extents()[axis];
        Ints sources = firstIntegers(extent);
        std::ranges::rotate(sources, sources.begin() + (extent - amounts[index] % extent) % extent);
        result = slicesAt(result, axis, sources);
    }
    io.setOutput(0, result);
}

}  // namespace graphstep
