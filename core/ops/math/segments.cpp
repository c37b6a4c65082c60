#include "core/ops/math/segments.h"

#include "core/kernels/cast.h"
#include "core/ops/movement.h"
#include "core/ops/number_limits.h"

namespace graphstep {
namespace {

/// What a segment holds before anything is merged into it.
Tensor emptySegment(kernels::Merge merge, DType dtype, bool sorted) {
    if (merge != kernels::Merge::Minimum && merge != kernels::Merge::Maximum)
        return Tensor::scalar(merge == kernels::Merge::Multiply ? 1 : 0);
    if (sorted && isFloat(dtype)) return Tensor::scalar(merge == kernels::Merge::Maximum ? -HUGE_VAL : HUGE_VAL);
    return Tensor::scalar(merge == kernels::Merge::Maximum ? lowestFinite(dtype) : largestFinite(dtype)).cast(dtype);
}

/// Keras 3 multiplies the sizes of a shape this way to get the target of a reshape.
void followSegmentedSizes(Inference& facts, kernels::Merge merge) {
    const bool multiplies = merge == kernels::Merge::Multiply;
    const auto sizes = facts.input(0).integers();
    const auto numbers = facts.input(1).constants();
    if ((!multiplies && merge != kernels::Merge::Add) || !sizes || !numbers || sizes->size() != numbers->size() ||
        facts.output().rank() != 1 || !isInteger(facts.output().dtype()) || !facts.followsContents(facts.output()))
        return;
    Sizes results(*facts.output()[0].constant(), multiplies ? 1 : 0);
    for (std::size_t index = 0; index < sizes->size(); ++index) {
        const std::int64_t segment = (*numbers)[index];
        if (segment >= std::ssize(results)) return;
        if (segment >= 0)
            results[segment] = multiplies ? results[segment] * (*sizes)[index] : results[segment] + (*sizes)[index];
    }
    facts.setContents(facts.output(), results,
                      multiplies ? "the sizes of a segment are multiplied" : "the sizes of a segment are added");
}

}  // namespace

void SegmentReduce::infer(Inference& facts) const {
    const Port data = facts.input(0);
    const Port numbers = facts.input(1);
    facts.sameType({data, facts.output()});
    requireIntegers(numbers, "the segments' numbers");
    if (!count.present()) facts.setRank(numbers, 1, "sorted segment ids are a list");
    if (!data.rank() || !numbers.rank()) return;
    for (int axis = 0; axis < *numbers.rank(); ++axis)
        facts.equate(numbers[axis], data[axis], "each slice has a segment id");
    Sizes dims = data.dims();
    dims.erase(dims.begin(), dims.begin() + *numbers.rank());
    dims.insert(dims.begin(), count.present() ? soleInteger(facts.operand(count), "the number of segments") : Size());
    facts.setShape(facts.output(), dims, "each segment becomes one slice");
    if (count.present()) return followSegmentedSizes(facts, merge);
    if (const auto listed = numbers.constants())
        facts.equate(facts.output()[0], listed->empty() ? Size(0) : Size(listed->back()) + 1,
                     "the last segment id gives the number of segments");
    else
        leaveToData(facts, facts.output()[0], "segments", "the last segment id gives the number of segments");
}

void SegmentReduce::run(Execution& io) const {
    const Tensor data = io.input(0).cast(kernels::computeType(io.input(0).dtype()));
    Ints starts = io.input(1).integers();
    if (!count.present() && !std::ranges::is_sorted(starts)) throw Error("the segment ids are not sorted");
    if (!count.present() && !starts.empty() && starts.front() < 0)
        throw Error("the segment id {} is negative", starts.front());
    Extents extents(data.extents().begin() + io.input(1).rank(), data.extents().end());
    const std::int64_t run = elementCount(extents);
    const std::int64_t last = starts.empty() ? -1 : std::min(starts.back(), INT64_MAX - 1);
    extents.insert(extents.begin(), count.present() ? io.outputExtents()[0] : last + 1);
    Tensor result = Tensor::zeros(data.dtype(), extents);
    for (std::int64_t& start : starts) start = start < 0 ? -1 : checkedIndex(start, extents[0]) * run;
    if (result.count() > 0) {
        const bool startsEverywhere = count.present() || merge == kernels::Merge::Multiply;
        Tensor initial = startsEverywhere ? result : Tensor::allocate(data.dtype(), data.extents());
        fillWith(initial.target(), emptySegment(merge, io.outputType(), !count.present()));
        if (!startsEverywhere) kernels::putRuns(initial.view(), starts, run, kernels::Merge::Replace, result.target());
        kernels::putRuns(data.view(), starts, run, merge, result.target());
    }
    io.setOutput(0, result.cast(io.outputType()));
}

}  // namespace graphstep
