#include "core/ops/shape/rearrange.h"

#include "core/ops/layers.h"
#include "core/ops/movement.h"
#include "core/ops/pieces.h"
#include "core/ops/shape/expand.h"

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

void Repeat::run(Execution& io) const {
    const Tensor& data = io.input(0);
    const int end = axis ? axis->resolve(data.rank()) + 1 : data.rank();
    const Tensor lines = asLines(data, end, end);
    deliver(io, compute(Expand{Operand(Ints{1, times, 1})}, {lines}));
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

void StretchAxes::run(Execution& io) const {
    io.setOutput(0, compute(Expand{Operand(io.outputExtents())}, {io.input(0)}));
}

}  // namespace graphstep
