#include "core/ops/vision/sampling.h"

#include "core/ops/layers.h"

#include <cmath>

namespace graphstep {
namespace {

/// More samples along one side of a bin could only be a mistake, and would take hours.
constexpr std::int64_t mostRegionSamples = 64;
/// In pixels. The kernel passes over the rows that lie outside the image.
constexpr std::int64_t longestRegionBin = 4096;

Tensor sampledImage(const Execution& io) {
    if (io.input(0).count() == 0 && elementCount(io.outputExtents()) > 0)
        throw Error("an empty image cannot be sampled");
    return io.input(0).cast(DType::Float64);
}

}  // namespace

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

void RegionPool::infer(Inference& facts) const {
    const Port boxes = facts.input(1);
    facts.sameType({facts.input(0), boxes, facts.output()});
    if (height < 1 || width < 1) throw Error("a box cannot be pooled to {}×{}", height, width);
    facts.setRank(facts.input(0), 4, "the data is a batch of images");
    facts.setRank(boxes, 2, "the boxes are rows of a matrix");
    facts.equate(boxes[1], facts.input(2).present() ? 4 : 5, "a box has two corners, and an image");
    facts.setShape(facts.input(2), {boxes[0]}, "each box has an image");
    facts.setShape(facts.output(), {boxes[0], facts.input(0)[1], height, width},
                   "each box is pooled to the given size");
}

void RegionPool::run(Execution& io) const {
    if (samples > mostRegionSamples) throw Error("{} samples along a bin are too many", samples);
    Reals corners;
    Ints images = io.input(2) ? io.input(2).integers() : Ints();
    const Reals rows = io.input(1).reals();
    const double farthest = 0.5 * longestRegionBin * static_cast<double>(std::min(height, width));
    for (std::size_t index = 0; index < rows.size(); ++index) {
        const bool isImage = !io.input(2) && index % 5 == 0;
        if (!(std::abs(rows[index] * (isImage ? 1 : scale)) <= (isImage ? 1e15 : farthest)))
            throw Error("a box holds {}, which is out of range", rows[index]);
        isImage ? images.push_back(static_cast<std::int64_t>(rows[index])) : corners.push_back(rows[index]);
    }
    for (const std::int64_t image : images)
        if (image < 0 || image >= io.input(0).extents()[0])
            throw Error("a box lies in image {}, which is not in the batch", image);
    Tensor result = workspaceFor(io, DType::Float64, io.outputExtents());
    kernels::poolRegions(sampledImage(io).view(), Tensor::list(corners).view(), images, *this, result.target());
    deliver(io, result);
}

void DeformableConvolution::infer(Inference& facts) const {
    facts.sameType(facts.ports());
    relate(facts, facts.input(1), facts.input(2));
    Sizes dims = facts.output().dims();
    const Sizes weights = facts.input(1).dims();
    if (dims.empty() || weights.size() != dims.size()) return;
    exactShare(facts, facts.input(0)[1], offsetGroups, "channels divide evenly among the groups of offsets");
    dims[1] = product(std::span(weights).subspan(2)) * offsetGroups;
    facts.setShape(facts.input(4), dims, "each tap of each window has a weight");
    dims[1] = dims[1] * (std::ssize(dims) - 2);
    facts.setShape(facts.input(3), dims, "each tap of each window has an offset along each axis");
}

LayoutAnswer DeformableConvolution::under(const LayoutQuestion& question) const {
    if (question.change.changes()) return LayoutAnswer::refusal("takes its offsets channels-first only");
    return question.dataFollows(makeOperator(*this), "is channels-first");
}

void DeformableConvolution::run(Execution& io) const {
    const Tensor data = sampledImage(io);
    const Tensor weights = asLines(io.input(1), 1, io.input(1).rank()).cast(DType::Float64);
    const auto taps = std::span(io.input(1).extents()).subspan(2);
    const Extents extents = io.outputExtents();
    const std::int64_t pixels = elementCount(std::span(extents).subspan(2));
    Tensor patches = Tensor::allocate(DType::Float64, {extents[0], data.extents()[1], elementCount(taps), pixels});
    kernels::deformedPatches(data.view(), io.input(3).cast(DType::Float64).view(),
                             castIfPresent(io.input(4), DType::Float64).view(),
                             resolved(std::span(data.extents()).subspan(2), taps), patches.target());
    deliver(io, compute(Convolution{.groups = groups},
                        {asLines(patches, 1, 3), weights, castIfPresent(io.input(2), DType::Float64)}));
}

}  // namespace graphstep
