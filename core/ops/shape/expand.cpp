#include "core/ops/shape/expand.h"

#include "core/ops/lowering.h"
#include "core/ops/movement.h"
#include "core/ops/shape/shape_of.h"

namespace graphstep {

void Expand::infer(Inference& facts) const {
    const Port data = facts.input(0);
    facts.sameType({data, facts.output()});
    std::optional<Sizes> target = facts.operand(shape).integers();
    if (!shape.present() && facts.input(1).rank()) target = facts.input(1).dims();
    if (!target || !data.rank()) return;
    for (Size& size : *target)
        if (zeroCopies && size.constant() == 0) size = 1;
    facts.setShape(facts.output(), facts.broadcast(data.dims(), *target), "the input is broadcast to the shape");
    facts.movesContents({0});
}

OperatorPtr Expand::canonical(const PortFacts& ports) const {
    const auto extents = withOutputsInferred(FamilyOperator(*this), ports).output().extents();
    return extents && shape.present() ? makeOperator(Expand{Operand(*extents)}) : nullptr;
}

void Expand::run(Execution& io) const {
    const Tensor& data = io.input(0);
    const Extents box = io.outputExtents();
    if (elementCount(box) == data.count()) {
        io.setOutput(0, data.reshaped(box));
        return;
    }
    Ints strides = stridesOf(data.extents());
    for (int axis = 0; axis < data.rank(); ++axis)
        if (data.extents()[axis] == 1) strides[axis] = 0;
    strides.insert(strides.begin(), box.size() - strides.size(), 0);
    moveBox(io, box, 0, strides);
}

void Tile::infer(Inference& facts) const {
    const Port data = facts.input(0);
    facts.sameType({data, facts.output()});
    if (!alignsRanks) facts.commonRank({data, facts.output()}, "tiling keeps the rank");
    auto counts = facts.operand(repeats).integers();
    if (!counts || !data.rank()) return;
    Sizes dims = data.dims();
    if (axis.present()) {
        const auto along = soleInteger(facts.operand(axis), "the axis").constant();
        if (!along) return;
        counts->assign(dims.size(), 1);
        (*counts)[Axis(*along).resolve(*data.rank())] = soleInteger(facts.operand(repeats), "the number of tiles");
    }
    if (!alignsRanks && counts->size() != dims.size())
        throw Error("there are {} repeats for {} axes", counts->size(), dims.size());
    while (counts->size() < dims.size()) counts->insert(counts->begin(), 1);
    dims.insert(dims.begin(), counts->size() - dims.size(), 1);
    for (std::size_t i = 0; i < dims.size(); ++i) dims[i] = dims[i] * (*counts)[i];
    facts.setShape(facts.output(), dims, "each axis is repeated");
    facts.movesContents({0});
}

LayoutAnswer Tile::under(const LayoutQuestion& question) const {
    const auto counts = question.integers(repeats);
    if (axis.present() || !counts || counts->size() != question.rank())
        return LayoutAnswer::refusal("has no fixed number of repeats for each axis");
    Tile moved = *this;
    moved.repeats = Operand(question.permutation().apply(*counts));
    return question.dataFollows(makeOperator(std::move(moved)), "repeats the same axes, wherever they are");
}

void Tile::run(Execution& io) const {
    const Extents tiled = io.outputExtents();
    Extents extents = io.input(0).extents();
    extents.insert(extents.begin(), tiled.size() - extents.size(), 1);
    const Ints inputStrides = stridesOf(extents);
    Extents box;
    Ints strides;
    for (std::size_t i = 0; i < tiled.size(); ++i) {
        box.insert(box.end(), {extents[i] == 0 ? 0 : tiled[i] / extents[i], extents[i]});
        strides.insert(strides.end(), {0, inputStrides[i]});
    }
    moveBox(io, box, 0, strides);
}

void Expand::lower(Lowering& lowering) const {
    const ValueId data = lowering.input(0);
    if (lowering.fact(data).shapeKnown() && lowering.shape(data) == lowering.outputShape() && lowering.offer())
        return lowering.setOutput(0, data);
    // Some formats take only the whole shape of the result.
    if (lowering.offer())
        return lowering.setOutput(
            0, lowering.add(Expand{lowering.asOperand(lowering.sizeList(lowering.outputShape()))}, {data}));
    if (!shape.present() || zeroCopies) return;
    const ValueId given = lowering.operand(shape);
    const ValueId whole =
        lowering.add(BroadcastShapes{}, {lowering.add(ShapeOf{.dtype = lowering.dtype(given)}, {data}), given});
    lowering.setOutput(0, lowering.add(Expand{lowering.asOperand(whole)}, {data}));
}

void Tile::lower(Lowering& lowering) const {
    auto times = lowering.ports().integers(repeats);
    if (!times || axis.present()) return;
    Shape shape = lowering.shape(lowering.input(0));
    const std::size_t rank = std::max(shape.size(), times->size());
    shape.insert(shape.begin(), rank - shape.size(), Dim(1));
    times->insert(times->begin(), rank - times->size(), 1);
    lowering.setOutput(0, lowering.spell(Tile{Operand(*times)}, {lowering.reshape(lowering.input(0), shape)}));
}

}  // namespace graphstep
