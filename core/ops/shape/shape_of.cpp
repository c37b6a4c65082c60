#include "core/ops/shape/shape_of.h"

#include "core/ops/index/gather.h"
#include "core/ops/lowering.h"
#include "core/ops/math/reduce.h"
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
    for (int index = 0; index < std::min(facts.inputCount(), facts.outputCount()); ++index) {
        const Port data = facts.input(index);
        const Port result = facts.output(index);
        facts.setType(result, dtype, "sizes are integers");
        facts.setRank(result, 1, "a shape is a list");
        if (!data.rank()) continue;
        Sizes sizes;
        for (const std::int64_t axis : listedAxes(*this, *data.rank())) sizes.push_back(data[axis]);
        facts.equate(result[0], std::ssize(sizes), "there is an entry for each axis");
        facts.setContents(result, sizes, "it lists the input's sizes");
    }
}

LayoutAnswer ShapeOf::under(const LayoutQuestion& question) const {
    if (question.inputCount() > 1) return LayoutAnswer::refusal("lists the sizes of several tensors");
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
    for (int index = 0; index < io.inputCount(); ++index) {
        Ints sizes = listedAxes(*this, io.input(index).rank());
        for (std::int64_t& axis : sizes) axis = io.input(index).extents()[axis];
        io.setOutput(index, Tensor::list(sizes).cast(dtype));
    }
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

void RankOf::infer(Inference& facts) const {
    facts.setType(facts.output(), DType::Int32, "a rank is an integer");
    facts.setShape(facts.output(), {}, "a count is one number");
    if (const auto rank = facts.input(0).rank())
        facts.setContents(facts.output(), Sizes{*rank}, "it counts the input's axes");
}

LayoutAnswer RankOf::under(const LayoutQuestion& question) const {
    if (question.change.to.rank() != question.rank()) return LayoutAnswer::refusal("would count the blocks as axes");
    return {makeOperator(*this), {question.change}, {}, "only counts the axes"};
}

void RankOf::run(Execution& io) const {
    io.setOutput(0, Tensor::scalar<std::int32_t>(io.input(0).rank()));
}

void BroadcastShapes::infer(Inference& facts) const {
    facts.sameType(facts.ports());
    for (const Port& port : facts.ports()) facts.setRank(port, 1, "a shape is a list");
    facts.equate(facts.output()[0], max(facts.input(0)[0], facts.input(1)[0]), "the result has the higher rank");
    const auto first = facts.input(0).integers();
    const auto second = facts.input(1).integers();
    if (first && second)
        facts.setContents(facts.output(), facts.broadcast(*first, *second), "the shapes are broadcast");
}

void BroadcastShapes::run(Execution& io) const {
    const bool firstIsLonger = io.input(0).count() >= io.input(1).count();
    Ints sizes = io.input(firstIsLonger ? 0 : 1).integers();
    const Ints others = io.input(firstIsLonger ? 1 : 0).integers();
    std::transform(others.rbegin(), others.rend(), sizes.rbegin(), sizes.rbegin(),
                   [](std::int64_t a, std::int64_t b) { return a == 1 ? b : a; });
    io.setOutput(0, Tensor::list(sizes).cast(io.outputType()));
}

void ShapeOf::lower(Lowering& lowering) const {
    const bool isWhole = start == 0 && !end && order.empty();
    const bool isPlain = isWhole && lowering.ports().inputCount() == 1;
    if (isPlain && dtype == DType::Int64) return;
    for (int index = 0; index < lowering.ports().inputCount(); ++index) {
        ValueId sizes = lowering.add(ShapeOf{.dtype = isPlain ? DType::Int64 : dtype}, {lowering.input(index)});
        if (!order.empty()) sizes = lowering.add(Gather{}, {sizes, lowering.integers(order)});
        if (start != 0 || end) sizes = lowering.slice(sizes, Axis(0), start, end.value_or(INT64_MAX));
        lowering.setOutput(index, lowering.cast(sizes, dtype));
    }
}

void SizeOf::lower(Lowering& lowering) const {
    const ValueId sizes = lowering.add(ShapeOf{.dtype = dtype}, {lowering.input(0)});
    lowering.setOutput(0, lowering.add(Reduce{Reduction::Product, Operand(Ints{0}), asList}, {sizes}));
}

void RankOf::lower(Lowering& lowering) const {
    lowering.setOutput(0, lowering.constant(Tensor::scalar<std::int32_t>(lowering.rank(lowering.input(0)))));
}

}  // namespace graphstep
