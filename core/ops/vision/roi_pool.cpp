#include "core/ops/vision/roi_pool.h"

#include "core/ops/layers.h"
#include "core/ops/vision/grid_sample.h"

#include <cmath>

namespace graphstep {
namespace {

/// More samples along one side of a bin could only be a mistake, and would take hours.
constexpr std::int64_t maxSamplingRatio = 64;
/// In pixels. The kernel passes over the rows that lie outside the image.
constexpr std::int64_t maxBinSize = 4096;

}  // namespace

void RoiPool::infer(Inference& facts) const {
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

void RoiPool::run(Execution& io) const {
    if (samples > maxSamplingRatio) throw Error("{} samples along a bin are too many", samples);
    Reals corners;
    Ints images = io.input(2) ? io.input(2).integers() : Ints();
    const Reals rows = io.input(1).reals();
    const double farthest = 0.5 * maxBinSize * static_cast<double>(std::min(height, width));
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

}  // namespace graphstep
