#include "core/ops/vision/grid_sample.h"

#include "core/ops/layers.h"

namespace graphstep {

Tensor sampledImage(const Execution& io) {
    if (io.input(0).count() == 0 && elementCount(io.outputExtents()) > 0)
        throw Error("an empty image cannot be sampled");
    return io.input(0).cast(DType::Float64);
}

void GridSample::infer(Inference& facts) const {
    const Port data = facts.input(0);
    const Port grid = facts.input(1);
    facts.sameType({data, facts.output()});
    const auto rank = facts.commonRank(facts.ports(), "the grid has as many spatial axes as the data");
    if (!rank) return;
    if (*rank < 3) throw Error("the data needs a batch axis, a channel axis and at least one spatial axis");
    facts.equate(grid[0], data[0], "each image has a grid");
    facts.equate(grid[coordinatesFirst ? 1 : -1], *rank - 2, "a position has a coordinate for each spatial axis");
    Sizes result{data[0], data[1]};
    for (int axis = 1; axis + 1 < *rank; ++axis) result.push_back(grid[coordinatesFirst ? axis + 1 : axis]);
    facts.setShape(facts.output(), result, "each channel is read at each point of the grid");
}

void GridSample::run(Execution& io) const {
    Tensor result = workspaceFor(io, DType::Float64, io.outputExtents());
    Tensor grid = io.input(1).cast(DType::Float64);
    if (coordinatesFirst) {
        Extents extents = grid.extents();
        std::rotate(extents.begin() + 1, extents.begin() + 2, extents.end());
        grid = transposed(asLines(grid, 1, 2), {0, 2, 1}).reshaped(extents);
    }
    kernels::sampleGrid(sampledImage(io).view(), grid.view(), *this, result.target());
    deliver(io, result);
}

void AffineGrid::infer(Inference& facts) const {
    facts.sameType({facts.input(0), facts.output()});
    auto dims = facts.operand(shape).integers();
    if (!dims) return;
    if (dims->size() < 3) throw Error("the image needs a batch axis, a channel axis and at least one spatial axis");
    const std::int64_t axes = std::ssize(*dims) - 2;
    facts.setShape(facts.input(0), {dims->front(), axes, axes + 1}, "each image has an affine matrix");
    dims->front() = facts.input(0)[0];
    dims->erase(dims->begin() + 1);
    dims->emplace_back(axes);
    facts.setShape(facts.output(), *dims, "each pixel gets a coordinate for each spatial axis");
}

void AffineGrid::run(Execution& io) const {
    Tensor result = workspaceFor(io, DType::Float64, io.outputExtents());
    kernels::affineGrid(io.input(0).cast(DType::Float64).view(), alignCorners, result.target());
    deliver(io, result);
}

}  // namespace graphstep
