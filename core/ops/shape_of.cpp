#include "core/ops/shape_of.h"

#include "core/ops/movement.h"

namespace graphstep {
namespace {

Ints listedAxes(const ShapeOf& shape, int rank) {
    const auto clamped = [&](std::int64_t axis) {
        return std::clamp<std::int64_t>(axis < 0 ? axis + rank : axis, 0, rank);
    };
    if (!shape.order.empty() && shape.order.size() != rank)
        throw Error("its input no longer has {} axes", shape.order.size());
    Ints axes;
    for (std::int64_t axis = clamped(shape.start); axis < clamped(shape.end.value_or(rank)); ++axis)
        axes.push_back(shape.order.empty() ? axis : shape.order[axis]);
    return axes;
}

}  // namespace

void ShapeOf::infer(Inference& facts) const {
    const Port data = facts.input(0);
    const Port result = facts.output();
    facts.setType(result, dtype, "sizes are integers");
    facts.setRank(result, 1, "a shape is a list");
    if (!data.rank()) return;
    Sizes sizes;
    for (const std::int64_t axis : listedAxes(*this, *data.rank())) sizes.push_back(data[axis]);
    facts.equate(result[0], std::ssize(sizes), "there is an entry for each axis");
    facts.setContents(result, sizes, "it lists the input's sizes");
}

LayoutAnswer ShapeOf::under(const LayoutQuestion& question) const {
    ShapeOf moved = *this;
    const Ints listed = listedAxes(*this, question.rank());
    if (question.moved(listed) != listed || question.change.to.rank() != question.rank()) {
        const Permutation back = question.permutation().inverse();
        moved.order = (order.empty() ? back : back.then(Permutation(order))).integers();
        if (std::ranges::is_sorted(moved.order)) moved.order.clear();
    }
    return {makeOperator(std::move(moved)), {question.change}, {}, "reads only the sizes, and lists them as before"};
}

void ShapeOf::run(Execution& io) const {
    Ints sizes = listedAxes(*this, io.input(0).rank());
    for (std::int64_t& axis : sizes) axis = io.input(0).extents()[axis];
    io.setOutput(0, Tensor::list(sizes).cast(dtype));
}

void SizeOf::infer(Inference& facts) const {
    facts.setType(facts.output(), dtype, "sizes are integers");
    facts.setShape(facts.output(), asList ? Sizes{1} : Sizes(), "a count is one number");
    facts.setContents(facts.output(), Sizes{facts.input(0).count()}, "it counts the input's elements");
}

LayoutAnswer SizeOf::under(const LayoutQuestion& question) const {
    return {makeOperator(*this), {question.change}, {}, "only counts the elements"};
}

void SizeOf::run(Execution& io) const {
    io.setOutput(0, Tensor::of(io.outputExtents(), Ints{io.input(0).count()}).cast(dtype));
}

}  // namespace graphstep
