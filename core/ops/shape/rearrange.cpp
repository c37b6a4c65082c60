#include "core/ops/shape/rearrange.h"

#include "core/ops/layers.h"
#include "core/ops/lowering.h"
#include "core/ops/movement.h"
#include "core/ops/pieces.h"
#include "core/ops/shape/concat.h"
#include "core/ops/shape/expand.h"
#include "core/ops/shape/squeeze.h"

namespace graphstep {

void Repeat::infer(Inference& facts) const {
    constexpr std::string_view reason = "each slice is repeated";
    const Port data = facts.input(0);
    const Port result = facts.output();
    if (times < 0) throw Error("nothing can be repeated {} times", times);
    facts.sameType({data, result});
    if (!axis) return facts.setShape(result, {data.count() * times}, reason);
    const auto rank = facts.commonRank({data, result}, "repeating keeps the rank");
    if (!rank) return;
    equateOtherAxes(facts, data, result, {axis->resolve(*rank)});
    facts.equate(result[*axis], data[*axis] * times, reason);
}

LayoutAnswer Repeat::under(const LayoutQuestion& question) const {
    if (!axis) return LayoutAnswer::refusal("reads elements in memory order");
    return question.dataFollows(makeOperator(Repeat{times, question.moved(*axis)}),
                                fmt::format("repeats along {}, wherever that is", question.letter(*axis)));
}

void Repeat::lower(Lowering& lowering) const {
    const ValueId data = lowering.input(0);
    const Shape& shape = lowering.shape(data);
    const auto end = axis ? shape.begin() + axis->resolve(lowering.rank(data)) + 1 : shape.end();
    const ValueId lines = lowering.reshape(data, {Fact{.shape = Shape(shape.begin(), end)}.count(), Dim(1),
                                                  Fact{.shape = Shape(end, shape.end())}.count()});
    const ValueId repeated = lowering.add(Expand{Operand(Ints{1, times, 1})}, {lines});
    lowering.setOutput(0, lowering.reshape(repeated, lowering.ports().output().shape.value_or(Shape())));
}

void Stack::infer(Inference& facts) const {
    const Ports inputs = facts.inputs();
    if (inputs.empty()) throw Error("there is nothing to stack");
    facts.sameType(facts.ports());
    if (const auto rank = facts.output().rank(); rank > 0)
        facts.setRank(inputs[0], *rank - 1, "stacking adds one axis");
    facts.sameShape(inputs, "what is stacked has one shape");
    if (!inputs[0].rank()) return;
    Sizes dims = inputs[0].dims();
    dims.insert(dims.begin() + axis.resolve(*inputs[0].rank() + 1), std::ssize(inputs));
    facts.setShape(facts.output(), dims, "the new axis counts the inputs");
    facts.movesContents();
}

void Stack::lower(Lowering& lowering) const {
    std::vector<ValueId> parts = lowering.inputs();
    for (ValueId& part : parts) part = lowering.add(Unsqueeze{Operand(Ints{axis.value()})}, {part});
    lowering.setOutput(0, lowering.add(Concat{axis}, parts));
}

void Stack::run(Execution& io) const {
    std::vector<Tensor> parts(io.inputCount());
    for (int index = 0; index < io.inputCount(); ++index) parts[index] = io.input(index);
    io.setOutput(0, stackedPieces(parts, axis));
}

void StretchAxes::infer(Inference& facts) const {
    const Port data = facts.input(0);
    const Port like = facts.input(1);
    if (axes.size() != (like.present() ? likeAxes : sizes).size()) throw Error("each of its axes needs one size");
    facts.sameType({data, facts.output()});
    const auto rank = facts.commonRank({data, facts.output()}, "stretching keeps the rank");
    if (!rank) return;
    equateOtherAxes(facts, data, facts.output(), resolvedAxes(axes, *rank));
    for (std::size_t index = 0; index < axes.size(); ++index) {
        const Size size = like.present() ? like[likeAxes[index]] : sizes[index];
        facts.requireBroadcastsTo(data[axes[index]], size, "only an axis of size 1 can be stretched");
        facts.equate(facts.output()[axes[index]], size, "the axis is stretched");
    }
}

void StretchAxes::lower(Lowering& lowering) const {
    lowering.setOutput(0, lowering.add(Expand{Operand(lowering.outputExtents())}, {lowering.input(0)}));
}

}  // namespace graphstep
