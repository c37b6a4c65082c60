#include "core/ops/shape/reverse_sequence.h"

#include "core/kernels/indexing.h"
#include "core/ops/layers.h"
#include "core/ops/movement.h"
#include "core/ops/shape/concat.h"

namespace graphstep {
namespace {

Ints sequenceLengths(const Execution& io, std::int64_t steps, std::int64_t batch) {
    Ints lengths = io.input(1) ? io.input(1).integers() : Ints(batch, steps);
    for (const std::int64_t length : lengths)
        if (length < 0) throw Error("a sequence cannot have {} steps", length);
    return lengths;
}

}  // namespace

void ReverseSequence::infer(Inference& facts) const {
    const Port data = facts.input(0);
    facts.sameType({data, facts.output()});
    facts.sameShape({data, facts.output()}, "elements only change places");
    if (!data.rank()) return;
    resolvedAxes({batchAxis.value(), timeAxis.value()}, *data.rank());
    facts.setShape(facts.input(1), {data[batchAxis]}, "each sequence has one length");
}

void ReverseSequence::run(Execution& io) const {
    const Extents& extents = io.input(0).extents();
    const int batch = batchAxis.resolve(io.input(0).rank());
    const int time = timeAxis.resolve(io.input(0).rank());
    moveElements(io, [&](auto inputs, const kernels::Target& output) {
        const Ints lengths = io.input(1) ? io.input(1).integers() : Ints(extents[batch], extents[time]);
        for (const std::int64_t length : lengths)
            if (length < 0 || length > extents[time])
                throw Error("a sequence of length {} does not fit an axis of size {}", length, extents[time]);
        const Ints strides = stridesOf(extents);
        const std::int64_t run = strides[std::max(batch, time)];
        Ints starts;
        for (std::int64_t offset = 0, count = output.count(); offset < count; offset += run) {
            const std::int64_t length = lengths[offset / strides[batch] % extents[batch]];
            const std::int64_t step = offset / strides[time] % extents[time];
            starts.push_back(step < length ? offset + (length - 1 - 2 * step) * strides[time] : offset);
        }
        kernels::takeRuns(inputs[0], starts, run, output);
    });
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
