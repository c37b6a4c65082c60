#include "core/ops/index/scatter.h"

#include "core/ops/element_range.h"
#include "core/ops/generate/fill.h"
#include "core/ops/index/gather.h"
#include "core/ops/lowering.h"
#include "core/ops/movement.h"
#include "core/ops/shape/expand.h"

namespace graphstep {
namespace {

void inferUpdatedCopy(Inference& facts, const Port& updates) {
    facts.sameType({facts.input(0), updates, facts.output()});
    facts.sameShape({facts.input(0), facts.output()}, "the result is the data with some elements changed");
}

void relateScatteredSlices(Inference& facts, const Port& data, const Port& indices, const Port& updates) {
    requireIntegers(indices, "the indices");
    const auto depth = indices[-1].constant();
    if (!data.rank() || !depth) return;
    if (*depth > *data.rank()) throw Error("{} coordinates do not fit data of rank {}", *depth, *data.rank());
    const Sizes extents = data.dims();
    Sizes dims = indices.dims();
    dims.pop_back();
    dims.insert(dims.end(), extents.begin() + *depth, extents.end());
    facts.setShape(updates, dims, "each list of coordinates places one slice");
    requireCoordinatesInside(facts, indices, CoordinateAxis::Last, {extents.begin(), extents.begin() + *depth});
}

/// Splits the input at `updates` into equal slices, and writes one at each offset.
void scatterAt(Execution& io, int updates, const Ints& offsets, kernels::Merge merge) {
    const Tensor& data = io.input(0);
    const std::int64_t length = offsets.empty() ? 0 : io.input(updates).count() / std::ssize(offsets);
    const auto write = [&](const kernels::View& original, const kernels::View& changes, const kernels::Target& output) {
        placeAt(original, Ints(data.rank()), output);
        kernels::putRuns(changes, offsets, length, merge, output);
    };
    if (merge == kernels::Merge::Replace) {
        moveElements(io,
                     [&](auto inputs, const kernels::Target& output) { write(inputs[0], inputs[updates], output); });
        return;
    }
    const Tensor original = data.dtype() == DType::Float32 ? data : widened(data);
    Tensor result = Tensor::allocate(original.dtype(), data.extents());
    write(original.view(), io.input(updates).cast(original.dtype()).view(), result.target());
    io.setOutput(0, result.cast(data.dtype()));
}

}  // namespace

void ScatterElements::infer(Inference& facts) const {
    const Port indices = facts.input(1);
    inferUpdatedCopy(facts, facts.input(2));
    requireIntegers(indices, "the indices");
    const auto rank = facts.commonRank(facts.ports(), "the indices have the data's rank");
    if (!rank) return;
    facts.sameShape({indices, facts.input(2)}, "each index places one update");
    for (int other = 0; other < *rank; ++other)
        if (other != axis.resolve(*rank))
            facts.requireAtMost(indices[other], facts.input(0)[other], "the indices must not reach past the data");
    requireIndicesInside(facts, indices, facts.input(0)[axis]);
    if (merge == kernels::Merge::Replace) facts.movesContents({0, 2});
}

void ScatterElements::run(Execution& io) const {
    scatterAt(io, 2, offsetsAlong(io.input(0).extents(), io.input(1), axis.resolve(io.input(0).rank())), merge);
}

void ScatterND::infer(Inference& facts) const {
    inferUpdatedCopy(facts, facts.input(2));
    relateScatteredSlices(facts, facts.input(0), facts.input(1), facts.input(2));
    if (merge == kernels::Merge::Replace) facts.movesContents({0, 2});
}

void ScatterND::run(Execution& io) const {
    scatterAt(io, 2, offsetsAt(io.input(0).extents(), io.input(1), 0), merge);
}

void ScatterIntoZeros::infer(Inference& facts) const {
    facts.sameType({facts.input(1), facts.output()});
    if (const auto sizes = facts.operand(shape).integers())
        facts.setShape(facts.output(), *sizes, "the shape is given");
    relateScatteredSlices(facts, facts.output(), facts.input(0), facts.input(1));
}

void ScatterIntoZeros::run(Execution& io) const {
    const Tensor zeros = Tensor::zeros(io.outputType(), io.outputExtents());
    io.setOutput(0, compute(ScatterND{kernels::Merge::Add}, {zeros, io.input(0), io.input(1)}));
}

void TensorScatter::infer(Inference& facts) const {
    const Port cache = facts.input(0);
    const Port update = facts.input(1);
    inferUpdatedCopy(facts, update);
    const auto rank = facts.commonRank({cache, update}, "the update has the cache's rank");
    if (!rank) return;
    if (axis.resolve(*rank) == 0) throw Error("the sequence axis cannot be the batch axis");
    equateOtherAxes(facts, cache, update, {axis.resolve(*rank)}, "the update differs from the cache only in length");
    facts.requireAtMost(update[axis], cache[axis], "the update must fit in the cache");
    facts.setShape(facts.input(2), {cache[0]}, "each item of the batch has one position");
    if (const auto positions = circular ? std::nullopt : elementRangeOf(facts.input(2)))
        facts.requireAtMost(update[axis] + positions->greatest, cache[axis], "the update must end inside the cache");
}

void TensorScatter::run(Execution& io) const {
    const Extents& extents = io.input(0).extents();
    const int along = axis.resolve(io.input(0).rank());
    const std::int64_t capacity = extents[along];
    const std::int64_t length = io.input(1).extents()[along];
    const std::int64_t lines = io.input(1).count() == 0 ? 0 : elementCount(std::span(extents).first(along));
    const std::int64_t stride = stridesOf(extents)[along];
    const Ints positions = io.input(2) ? io.input(2).integers() : Ints(lines == 0 ? 0 : extents[0]);
    Ints offsets;
    for (std::int64_t line = 0; line < lines; ++line) {
        const std::int64_t position = positions[line / (lines / extents[0])];
        if (!circular && (position < 0 || position > capacity - length))
            throw Error("{} entries from position {} do not fit a cache of {}", length, position, capacity);
        for (std::int64_t i = 0; i < length; ++i)
            offsets.push_back((line * capacity + (position % capacity + capacity + i) % capacity) * stride);
    }
    scatterAt(io, 1, offsets, kernels::Merge::Replace);
}

void ScatterND::lower(Lowering& lowering) const {
    const ValueId data = lowering.input(0);
    const ValueId updates = lowering.input(2);
    if (merge != kernels::Merge::Replace && merge != kernels::Merge::Add) return;
    const Shape& shape = lowering.shape(data);
    const Shape indexed(shape.begin(), shape.begin() + lowering.extent(lowering.input(1), Axis(-1)));
    const ValueId indices =
        lowering.fromStart(lowering.cast(lowering.input(1), DType::Int32), lowering.sizeList(indexed));
    const auto scattered = [&](ValueId values, const Shape& sizes) {
        const Operand whole = lowering.asOperand(lowering.cast(lowering.sizeList(sizes), DType::Int32));
        return lowering.spell(ScatterIntoZeros{whole}, {indices, values});
    };
    if (merge == kernels::Merge::Add)
        return lowering.setOutput(0, lowering.binary(BinaryFunction::Add, data, scattered(updates, shape)));
    lowering.differsWhere("two updates go to the same place");
    const Shape places(lowering.shape(indices).begin(), lowering.shape(indices).end() - 1);
    const ValueId ones =
        lowering.add(Expand{lowering.asOperand(lowering.sizeList(places))}, {lowering.number(1, indices)});
    const ValueId isSet = lowering.binary(BinaryFunction::Greater, scattered(ones, indexed), 0.0);
    lowering.setOutput(0,
                       lowering.add(Where{}, {lowering.extend(isSet, static_cast<int>(shape.size() - indexed.size())),
                                              scattered(updates, shape), data}));
}

void ScatterIntoZeros::lower(Lowering& lowering) const {
    const ValueId zeros = lowering.add(Fill{.shape = shape, .dtype = lowering.dtype(lowering.input(1))}, {});
    lowering.setOutput(0, lowering.spell(ScatterND{kernels::Merge::Add},
                                         {zeros, lowering.cast(lowering.input(0), DType::Int64), lowering.input(1)}));
}

void ScatterElements::lower(Lowering& lowering) const {
    const ValueId coordinates = coordinatesOfElements(lowering, lowering.input(1), axis);
    lowering.setOutput(0, lowering.add(ScatterND{merge}, {lowering.input(0), coordinates, lowering.input(2)}));
}

}  // namespace graphstep
