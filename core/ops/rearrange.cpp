#include "core/ops/rearrange.h"

#include "core/ops/concat.h"
#include "core/ops/expand.h"
#include "core/ops/gather.h"
#include "core/ops/layers.h"
#include "core/ops/movement.h"
#include "core/ops/ranking.h"

namespace graphstep {
namespace {

Ints sequenceLengths(const Execution& io, std::int64_t steps, std::int64_t batch) {
    Ints lengths = io.input(1) ? io.input(1).integers() : Ints(batch, steps);
    for (const std::int64_t length : lengths)
        if (length < 0) throw Error("a sequence cannot have {} steps", length);
    return lengths;
}

}  // namespace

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
    const int place = axis.resolve(io.input(0).rank() + 1);
    std::vector<Tensor> parts(io.inputCount());
    for (int index = 0; index < io.inputCount(); ++index) parts[index] = asLines(io.input(index), place, place);
    deliver(io, compute(Concat{Axis(1)}, parts));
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
        if (data[axes[index]].constant() != 1 && data[axes[index]].known())
            facts.equate(data[axes[index]], size, "only an axis of size 1 can be stretched");
        facts.equate(facts.output()[axes[index]], size, "the axis is stretched");
    }
}

void StretchAxes::run(Execution& io) const {
    io.setOutput(0, compute(Expand{Operand(io.outputExtents())}, {io.input(0)}));
}

void Pick::infer(Inference& facts) const {
    const Port data = facts.input(0);
    facts.sameType({data, facts.output()});
    if (!data.rank()) return;
    Sizes lines = data.dims();
    Sizes kept = lines;
    kept[axis.resolve(*data.rank())] = 1;
    lines.erase(lines.begin() + axis.resolve(*data.rank()));
    if (lines.empty()) lines = kept;
    facts.setShape(facts.input(1), facts.input(1).rank() == data.rank() ? kept : lines, "each line has an index");
    facts.setShape(facts.output(), keepsAxis ? kept : lines, "each line gives one element");
}

void Pick::run(Execution& io) const {
    const int place = axis.resolve(io.input(0).rank());
    const Tensor lines = asLines(io.input(0), place, place + 1);
    const std::int64_t length = lines.extents()[1];
    Ints indices = io.input(1).integers();
    if (length == 0) throw Error("there is nothing to pick from");
    for (std::int64_t& index : indices)
        index = wraps ? (index % length + length) % length : std::clamp<std::int64_t>(index, 0, length - 1);
    deliver(io, compute(GatherElements{Axis(1)},
                        {lines, Tensor::of({lines.extents()[0], 1, lines.extents()[2]}, indices)}));
}

void GatherColumns::infer(Inference& facts) const {
    const Port data = facts.input(0);
    const Port indices = facts.input(1);
    facts.sameType({data, facts.output()});
    const auto depth = indices[0].constant();
    if (!depth || !data.rank()) return;
    if (*depth > *data.rank()) throw Error("it has {} coordinates for {} axes", *depth, *data.rank());
    Sizes dims = indices.dims();
    dims.erase(dims.begin());
    for (auto axis = static_cast<int>(*depth); axis < *data.rank(); ++axis) dims.push_back(data[axis]);
    facts.setShape(facts.output(), dims, "each column of coordinates picks a slice");
}

void GatherColumns::run(Execution& io) const {
    const Tensor columns = asLines(io.input(1).cast(DType::Int64), 0, 1);
    deliver(io, compute(GatherND{}, {io.input(0), transposed(columns, {0, 2, 1})}));
}

void Sort::infer(Inference& facts) const {
    const Port data = facts.input(0);
    const Port values = result == Result::Indices ? Port() : facts.output();
    const Port indices = result == Result::Values ? Port() : facts.output(result == Result::Both ? 1 : 0);
    facts.sameType({data, values});
    facts.setType(indices, indexType, "the indices' type is given");
    if (!data.rank()) return;
    Sizes dims = data.dims();
    Size& kept = dims[axis.resolve(*data.rank())];
    if (count > 0) facts.requireAtMost(count, std::exchange(kept, count), "it cannot keep more than there are");
    for (const Port& port : {values, indices}) facts.setShape(port, dims, "the first of each sorted line are kept");
}

void Sort::run(Execution& io) const {
    const Tensor& data = io.input(0);
    const Operand kept(Ints{count > 0 ? count : data.extents()[axis.resolve(data.rank())]});
    const std::vector<Tensor> sorted = evaluate(*makeOperator(TopK{kept, axis, !ascending}), {data}, 2);
    deliver(io, sorted[result == Result::Indices ? 1 : 0]);
    if (result == Result::Both) deliver(io, sorted[1], 1);
}

void RangeLike::infer(Inference& facts) const {
    facts.sameType(facts.ports());
    if (axis)
        facts.setShape(facts.output(), {facts.input(0)[*axis]}, "it counts along one axis");
    else
        facts.sameShape(facts.ports(), "it counts the elements");
}

void RangeLike::run(Execution& io) const {
    Tensor numbers = Tensor::allocate(DType::Float64, io.outputExtents());
    double index = 0;
    for (double& number : numbers.writable<double>()) number = start + step * index++;
    deliver(io, numbers);
}

void SequenceSteps::infer(Inference& facts) const {
    const Port data = facts.input(0);
    if (stepAxis != Axis(0) && stepAxis != Axis(1)) throw Error("the steps must be axis 0 or 1");
    facts.sameType({data, facts.output()});
    facts.setShape(facts.input(1), {data[1 - stepAxis.value()]}, "each sequence has a length");
    if (!data.rank()) return;
    Sizes dims = data.dims();
    if (dims.size() < 2) throw Error("the data needs an axis of steps and one of sequences");
    if (action == Action::TakeLast) dims.erase(dims.begin() + stepAxis.value());
    facts.setShape(facts.output(), dims,
                   action == Action::TakeLast ? "one step of each sequence is taken" : "every step stays");
}

void SequenceSteps::run(Execution& io) const {
    const Tensor& data = io.input(0);
    if (data.count() == 0 && action != Action::TakeLast) return io.setOutput(0, data);
    const bool stepsFirst = stepAxis == Axis(0);
    const std::int64_t steps = data.extents()[stepAxis.value()];
    const std::int64_t batch = data.extents()[1 - stepAxis.value()];
    const Ints lengths = sequenceLengths(io, steps, batch);
    const auto rowOf = [&](std::int64_t step, std::int64_t item) {
        if (step < 0 || step >= steps) throw Error("a sequence cannot have {} of {} steps", lengths[item], steps);
        return stepsFirst ? step * batch + item : item * steps + step;
    };
    // Each row of the result is a row of the data, or the row of fillers after them.
    Ints rows(action == Action::TakeLast ? batch : steps * batch);
    for (std::int64_t item = 0; item < batch; ++item) {
        if (action == Action::TakeLast) rows[item] = rowOf(lengths[item] - 1, item);
        for (std::int64_t step = 0; action != Action::TakeLast && step < steps; ++step) {
            const bool inside = step < lengths[item];
            rows[rowOf(step, item)] = action == Action::Mask ? (inside ? rowOf(step, item) : steps * batch)
                                                             : rowOf(inside ? lengths[item] - 1 - step : step, item);
        }
    }
    const Tensor table = asLines(data, 0, 2);
    Tensor fillers = Tensor::allocate(data.dtype(), {1, 1, table.extents()[2]});
    fillWith(fillers.target(), Tensor::scalar(filler));
    deliver(io, slicesAt(compute(Concat{Axis(1)}, {table, fillers}), 1, rows));
}

}  // namespace graphstep
