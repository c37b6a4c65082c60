#include "core/ops/index/gather.h"

#include "core/kernels/indexing.h"
#include "core/ops/element_range.h"
#include "core/ops/layers.h"
#include "core/ops/lowering.h"
#include "core/ops/movement.h"
#include "core/ops/shape/concat.h"
#include "core/ops/shape/expand.h"

namespace graphstep {
namespace {

Ints indicesWithin(const Tensor& indices, std::int64_t extent, Gather::OutOfRange outOfRange) {
    Ints values = indices.integers();
    for (std::int64_t& index : values) {
        if (extent > 0 && outOfRange == Gather::OutOfRange::Clip)
            index = std::clamp<std::int64_t>(index, 0, extent - 1);
        if (extent > 0 && outOfRange == Gather::OutOfRange::Wrap) index %= extent;
        index = checkedIndex(index, extent);
    }
    return values;
}

int sharedAxesOf(const Gather& op, int along, int indicesRank) {
    const std::int64_t shared = op.batchAxes < 0 ? op.batchAxes + indicesRank : op.batchAxes;
    if (shared < 0 || shared > std::min(along, indicesRank))
        throw Error("{} batch axes do not fit indices of rank {} along axis {}", op.batchAxes, indicesRank, along);
    return static_cast<int>(shared);
}

void takeRunsAt(Execution& io, const Ints& offsets) {
    moveElements(io, [&](auto inputs, const kernels::Target& output) {
        kernels::takeRuns(inputs[0], offsets, output.count() / std::ssize(offsets), output);
    });
}

bool holdsNoNegative(const Fact& indices) {
    const auto isNatural = [](const Element& each) { return each.known() && each.integer().lowerBound() >= 0; };
    if (const Tensor* exact = indices.exact())
        return std::ranges::none_of(exact->reals(), [](double index) { return index < 0; });
    if (indices.contents) return std::ranges::all_of(indices.contents->symbolic, isNatural);
    return indices.range && indices.range->least.lowerBound() >= 0;
}

}  // namespace

void Gather::infer(Inference& facts) const {
    const Port data = facts.input(0);
    const Port indices = facts.input(1);
    const Port result = facts.output();
    facts.sameType({data, result});
    if (data.dtype() == DType::Unknown) facts.setType(data, tableType, "the table's type is given");
    if (tableShape) facts.setShape(data, {tableShape->begin(), tableShape->end()}, "the table's shape is given");
    if (!data.rank() || !indices.rank()) return;
    const int along = axis.resolve(*data.rank());
    const int shared = sharedAxesOf(*this, along, *indices.rank());
    const int added = *indices.rank() - shared;
    facts.setRank(result, *data.rank() + added - 1, "the indices' axes replace one of the data's");
    for (int i = 0; i < shared; ++i) facts.equate(data[i], indices[i], "the batch axes are shared");
    for (int i = 0; i < *data.rank(); ++i)
        if (i != along) facts.equate(result[i < along ? i : i + added - 1], data[i], "the other axes keep their sizes");
    for (int i = 0; i < added; ++i) facts.equate(result[along + i], indices[shared + i], "each index picks one slice");
    if (outOfRange == OutOfRange::Refuse) requireIndicesInside(facts, indices, data[along]);
    facts.movesContents({0});
}

LayoutAnswer Gather::under(const LayoutQuestion& question) const {
    if (question.input(1).rank() != 1 || batchAxes != 0) return LayoutAnswer::refusal("changes the number of axes");
    if (tableShape) return LayoutAnswer::refusal("looks up the rows of a table");
    return question.dataFollows(makeOperator(Gather{question.moved(axis), outOfRange}),
                                fmt::format("picks along {}, wherever that is", question.letter(axis)));
}

OperatorPtr Gather::canonical(const PortFacts& ports) const {
    const auto rank = ports.input(0).rank();
    if (!rank) return nullptr;
    Gather op{Axis(axis.resolve(*rank)), outOfRange, batchAxes};
    op.takesNegative = takesNegative || holdsNoNegative(ports.input(1));
    return makeOperator(std::move(op));
}

void Gather::lower(Lowering& lowering) const {
    const ValueId data = lowering.input(0);
    ValueId indices = lowering.input(1);
    const Dim& extent = lowering.shape(data)[axis.resolve(lowering.rank(data))];
    const auto sizeOfAxis = [&] {
        return lowering.cast(lowering.reshape(lowering.sizeList({extent}), {}), lowering.dtype(indices));
    };
    Gather plain{axis, OutOfRange::Refuse, batchAxes};
    if (const Tensor* given = lowering.fact(indices).exact(); given && extent.constant()) {
        const Tensor inside = Tensor::of(given->extents(), indicesWithin(*given, *extent.constant(), outOfRange));
        return lowering.setOutput(0, lowering.add(plain, {data, lowering.constant(inside)}));
    }
    if (!isSigned(lowering.dtype(indices)) || !isInteger(lowering.dtype(indices)) ||
        byteSize(lowering.dtype(indices)) < 4)
        indices = lowering.cast(indices, DType::Int64);
    if (outOfRange == OutOfRange::Wrap) {
        indices = lowering.binary(BinaryFunction::Mod, indices, sizeOfAxis());
    } else if (outOfRange == OutOfRange::Clip) {
        const ValueId lastIndex = lowering.binary(BinaryFunction::Sub, sizeOfAxis(), 1.0);
        indices = lowering.binary(BinaryFunction::Min, lowering.binary(BinaryFunction::Max, indices, 0.0), lastIndex);
    }
    if (lowering.offer()) return lowering.setOutput(0, lowering.spell(plain, {data, indices}));
    if (outOfRange == OutOfRange::Refuse && takesNegative) indices = lowering.fromStart(indices, sizeOfAxis());
    plain.takesNegative = false;
    lowering.setOutput(0, lowering.spell(plain, {data, indices}));
}

ValueId coordinatesOfElements(Lowering& lowering, ValueId indices, Axis axis) {
    const Shape& shape = lowering.shape(indices);
    const int rank = lowering.rank(indices);
    std::vector<ValueId> coordinates;
    for (int other = 0; other < rank; ++other) {
        ValueId along = indices;
        if (other != axis.resolve(rank)) {
            const Tensor places = Tensor::list(firstIntegers(lowering.extent(indices, Axis(other))));
            along = lowering.extend(lowering.constant(places.cast(lowering.dtype(indices))), rank - 1 - other);
            along = lowering.add(Expand{lowering.asOperand(lowering.sizeList(shape))}, {along});
        }
        coordinates.push_back(lowering.extend(along, 1));
    }
    return lowering.add(Concat{Axis(rank)}, coordinates);
}

void GatherElements::lower(Lowering& lowering) const {
    lowering.setOutput(
        0, lowering.add(GatherND{}, {lowering.input(0), coordinatesOfElements(lowering, lowering.input(1), axis)}));
}

void GatherND::lower(Lowering& lowering) const {
    if (coordinatesFirst) return;
    const ValueId data = lowering.input(0);
    ValueId indices = lowering.input(1);
    if (lowering.offer())
        return lowering.setOutput(0, lowering.spell(GatherND{batchAxes}, {data, lowering.cast(indices, DType::Int64)}));
    if (takesNegative && !holdsNoNegative(lowering.fact(indices))) {
        const auto first = lowering.shape(data).begin() + batchAxes;
        indices =
            lowering.fromStart(indices, lowering.sizeList(Shape(first, first + lowering.extent(indices, Axis(-1)))));
    }
    lowering.setOutput(0, lowering.spell(GatherND{.batchAxes = batchAxes, .takesNegative = false}, {data, indices}));
}

void Gather::run(Execution& io) const {
    const int along = axis.resolve(io.input(0).rank());
    const Ints indices = indicesWithin(io.input(1), io.input(0).extents()[along], outOfRange);
    const int shared = sharedAxesOf(*this, along, io.input(1).rank());
    moveElements(io, [&](auto inputs, const kernels::Target& output) {
        if (shared == 0) return kernels::take(inputs[0], along, indices, output);
        const auto extents = inputs[0].extents;
        const std::int64_t items = elementCount(extents.first(shared));
        const std::int64_t lines = elementCount(extents.first(along));
        const std::int64_t run = elementCount(extents.subspan(along + 1));
        const std::int64_t perItem = std::ssize(indices) / items;
        Ints starts;
        for (std::int64_t line = 0; line < lines; ++line)
            for (const std::int64_t index : std::span(indices).subspan(line / (lines / items) * perItem, perItem))
                starts.push_back((line * extents[along] + index) * run);
        kernels::takeRuns(inputs[0], starts, run, output);
    });
}

std::string Gather::summary(const PortFacts&) const {
    return fmt::format("axis {}", axis.value());
}

void GatherElements::infer(Inference& facts) const {
    const Port data = facts.input(0);
    const Port indices = facts.input(1);
    facts.sameType({data, facts.output()});
    requireIntegers(indices, "the indices");
    const auto rank = facts.commonRank(facts.ports(), "the indices have the data's rank");
    if (!rank) return;
    facts.sameShape({indices, facts.output()}, "each index picks one element");
    for (int other = 0; other < *rank; ++other)
        if (other != axis.resolve(*rank))
            facts.requireAtMost(indices[other], data[other], "the indices must not reach past the data");
    requireIndicesInside(facts, indices, data[axis]);
    facts.movesContents({0});
}

void GatherElements::run(Execution& io) const {
    takeRunsAt(io, offsetsAlong(io.input(0).extents(), io.input(1), axis.resolve(io.input(0).rank())));
}

void GatherND::infer(Inference& facts) const {
    const Port data = facts.input(0);
    const Port indices = facts.input(1);
    facts.sameType({data, facts.output()});
    const auto depth = indices[coordinatesFirst ? 0 : -1].constant();
    if (!data.rank() || !depth) return;
    if (batchAxes < 0 || batchAxes >= *indices.rank() || *depth > *data.rank() - batchAxes)
        throw Error("{} batch axes and {} coordinates do not fit data of rank {}", batchAxes, *depth, *data.rank());
    for (int axis = 0; axis < batchAxes; ++axis) facts.equate(data[axis], indices[axis], "the batch axes are shared");
    Sizes dims = indices.dims();
    dims.erase(coordinatesFirst ? dims.begin() : dims.end() - 1);
    for (std::int64_t axis = batchAxes + *depth; axis < *data.rank(); ++axis) dims.push_back(data[axis]);
    facts.setShape(facts.output(), dims, "each list of coordinates picks one slice");
    const Sizes extents = data.dims();
    requireCoordinatesInside(facts, indices, coordinatesFirst ? CoordinateAxis::First : CoordinateAxis::Last,
                             {extents.begin() + batchAxes, extents.begin() + batchAxes + *depth});
    facts.movesContents({0});
}

void GatherND::run(Execution& io) const {
    const Tensor indices = coordinatesFirst ? transposed(asLines(io.input(1), 0, 1), {0, 2, 1}) : io.input(1);
    takeRunsAt(io, offsetsAt(io.input(0).extents(), indices, static_cast<int>(batchAxes)));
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
    const Extents lines = asLines(io.input(0), place, place + 1).extents();
    const Tensor indices = Tensor::of({lines[0], 1, lines[2]}, indicesWithin(io.input(1), lines[1], outOfRange));
    takeRunsAt(io, offsetsAlong(lines, indices, 1));
}

}  // namespace graphstep
