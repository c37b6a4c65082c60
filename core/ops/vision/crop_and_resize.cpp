#include "core/ops/vision/crop_and_resize.h"

#include "core/ops/movement.h"

#include <cmath>

namespace graphstep {
namespace {

/// Two neighbors along an axis, and the second one's weight.
struct Neighbors {
    std::int64_t first = 0;
    std::int64_t second = 0;
    float share = 0;
    bool inside = false;
};

Neighbors neighborsAt(const CropAndResize& op, float start, float end, std::int64_t extent, std::int64_t index,
                      std::int64_t count) {
    const auto last = static_cast<float>(extent - 1);
    const float position =
        count > 1 ? start * last + static_cast<float>(index) * ((end - start) * last / static_cast<float>(count - 1))
                  : (start + end) / 2 * last;
    if (!(position >= 0 && position <= last)) return {};
    const auto at = [&](float place) { return std::min(static_cast<std::int64_t>(place), extent - 1); };
    if (op.interpolation == kernels::Interpolation::Nearest)
        return {at(std::round(position)), at(std::round(position)), 0, true};
    return {at(position), at(std::ceil(position)), position - std::floor(position), true};
}

}  // namespace

void CropAndResize::infer(Inference& facts) const {
    const Port boxes = facts.input(1);
    facts.setType(facts.output(), DType::Float32, "resampling gives this type");
    facts.setRank(facts.input(0), 4, "an image is batch, height, width and channels");
    facts.setRank(facts.input(2), 1, "each box has an image");
    facts.setShape(boxes, {facts.input(2)[0], 4}, "each box is four numbers and has an image");
    const Sizes given = facts.operand(size).integers().value_or(Sizes(2));
    if (given.size() != 2) throw Error("the size has {} entries instead of 2", given.size());
    facts.setShape(facts.output(), {boxes[0], given[0], given[1], facts.input(0)[3]},
                   "each box is resampled to the size");
}

void CropAndResize::run(Execution& io) const {
    const Tensor images = io.input(0).cast(DType::Float32);
    const Tensor boxes = io.input(1).cast(DType::Float32);
    const Ints owners = io.input(2).integers();
    const Extents extents = io.outputExtents();
    const Ints strides = stridesOf(images.extents());
    auto next = io.output().writable<float>().begin();
    for (std::int64_t box = 0; box < extents[0] && io.output().count() > 0; ++box) {
        const auto corners = boxes.elements<float>().subspan(4 * box, 4);
        const auto image =
            images.elements<float>().subspan(checkedIndex(owners[box], images.extents()[0]) * strides[0]);
        for (std::int64_t pixel = 0; pixel < extents[1] * extents[2]; ++pixel) {
            const Neighbors y =
                neighborsAt(*this, corners[0], corners[2], images.extents()[1], pixel / extents[2], extents[1]);
            const Neighbors x =
                neighborsAt(*this, corners[1], corners[3], images.extents()[2], pixel % extents[2], extents[2]);
            for (std::int64_t channel = 0; channel < extents[3]; ++channel) {
                const auto inRow = [&](std::int64_t row) {
                    const std::int64_t start = row * strides[1] + channel;
                    return std::lerp(image[start + x.first * strides[2]], image[start + x.second * strides[2]],
                                     x.share);
                };
                *next++ = x.inside && y.inside ? std::lerp(inRow(y.first), inRow(y.second), y.share)
                                               : static_cast<float>(extrapolationValue);
            }
        }
    }
}

}  // namespace graphstep
