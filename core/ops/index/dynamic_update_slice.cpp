#include "core/ops/index/dynamic_update_slice.h"

#include "core/ops/movement.h"

namespace graphstep {

void DynamicUpdateSlice::infer(Inference& facts) const {
    facts.sameType(facts.ports());
    facts.sameShape({facts.input(0), facts.output()}, "only elements are replaced");
    const auto rank = facts.commonRank(facts.ports(), "the update has the data's rank");
    if (!rank) return;
    facts.setShape(facts.operand(starts), {*rank}, "there is a start for each axis");
    for (int axis = 0; axis < *rank; ++axis)
        facts.requireAtMost(facts.input(1)[axis], facts.input(0)[axis], "the update fits into the data");
}

void DynamicUpdateSlice::run(Execution& io) const {
    const Tensor& data = io.input(0);
    Ints origin = io.operand(starts).integers();
    for (int axis = 0; axis < data.rank(); ++axis)
        origin[axis] = std::clamp<std::int64_t>(origin[axis], 0, data.extents()[axis] - io.input(1).extents()[axis]);
    Tensor result = Tensor::allocate(data.dtype(), data.extents());
    std::ranges::copy(data.bytes(), result.writableBytes().begin());
    placeAt(io.input(1).view(), origin, result.target());
    io.setOutput(0, result);
}

}  // namespace graphstep
