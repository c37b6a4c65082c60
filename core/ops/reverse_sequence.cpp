#include "core/ops/reverse_sequence.h"

#include "core/kernels/indexing.h"
#include "core/ops/movement.h"

namespace graphstep {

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

}  // namespace graphstep
