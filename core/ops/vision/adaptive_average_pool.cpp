#include "core/ops/vision/adaptive_average_pool.h"

#include "core/ops/layers.h"
#include "core/ops/math/matmul.h"

namespace graphstep {
namespace {

/// Row i averages the i-th of `windows` windows over `extent` elements.
Tensor averagingMatrix(std::int64_t windows, std::int64_t extent, DType type) {
    Tensor matrix = Tensor::zeros(DType::Float64, {windows, extent});
    for (std::int64_t window = 0; window < windows; ++window) {
        const std::int64_t first = window * extent / windows;
        const std::int64_t count = ((window + 1) * extent + windows - 1) / windows - first;
        std::ranges::fill(matrix.writable<double>().subspan(window * extent + first, count),
                          1 / static_cast<double>(count));
    }
    return matrix.cast(type);
}

}  // namespace

void AdaptiveAveragePool::infer(Inference& facts) const {
    if (size.size() > 2 || std::ranges::any_of(size, [](std::int64_t extent) { return extent < 1; }))
        throw Error("its size must be one or two positive numbers");
    const Port image = facts.input(0);
    facts.sameType({image, facts.output()});
    facts.setRank(image, 4, "an image is batch, channels, height and width");
    facts.setShape(facts.output(),
                   {image[0], image[1], size.empty() ? 1 : size.front(), size.empty() ? 1 : size.back()},
                   "each channel is pooled to the given size");
}

void AdaptiveAveragePool::run(Execution& io) const {
    const Tensor image = io.input(0).cast(realTypeFor(io.input(0).dtype()));
    const auto along = [&](int axis) {
        return averagingMatrix(io.outputExtents()[axis], image.extents()[axis], image.dtype());
    };
    deliver(io, compute(MatMul{}, {along(2), compute(Dense{}, {image, along(3)})}));
}

}  // namespace graphstep
