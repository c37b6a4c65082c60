#include "core/ops/vision/image_scaling.h"

#include "core/ops/layers.h"
#include "core/ops/math/elementwise.h"
#include "core/ops/math/matmul.h"
#include "core/ops/shape/concat.h"
#include "core/ops/shape/rearrange.h"
#include "core/ops/vision/resize.h"

namespace graphstep {
namespace {

constexpr std::string_view imageAxes = "an image is batch, channels, height and width";

void resizesImage(Inference& facts, const Size& height, const Size& width, std::string_view reason) {
    const Port image = facts.input(0);
    facts.sameType({image, facts.output()});
    facts.setRank(image, 4, imageAxes);
    facts.setShape(facts.output(), {image[0], image[1], height, width}, reason);
}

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

void AdaptivePooling::infer(Inference& facts) const {
    if (size.size() > 2 || std::ranges::any_of(size, [](std::int64_t extent) { return extent < 1; }))
        throw Error("its size must be one or two positive numbers");
    resizesImage(facts, size.empty() ? 1 : size.front(), size.empty() ? 1 : size.back(),
                 "each channel is pooled to the given size");
}

void AdaptivePooling::run(Execution& io) const {
    const Tensor image = io.input(0).cast(realTypeFor(io.input(0).dtype()));
    const auto along = [&](int axis) {
        return averagingMatrix(io.outputExtents()[axis], image.extents()[axis], image.dtype());
    };
    deliver(io, compute(MatMul{}, {along(2), compute(Dense{}, {image, along(3)})}));
}

void JoinedUpsampling::infer(Inference& facts) const {
    const Ports images = facts.inputs();
    const Port result = facts.output();
    if (images.empty() || scale < 1) throw Error("it needs an image and a positive scale");
    facts.sameType(facts.ports());
    for (const Port& port : facts.ports()) facts.setRank(port, 4, imageAxes);
    for (const int axis : {2, 3}) facts.equate(result[axis], images[0][axis] * scale, "the first image is scaled");
    Sizes channels;
    for (const Port& image : images) {
        facts.equate(result[0], image[0], "the batch carries over");
        const Size times = exactShare(facts, result[2], image[2], "each image is scaled by a whole number");
        facts.equate(result[3], image[3] * times, "each image is scaled alike in both directions");
        channels.push_back(image[1]);
        if (adds) facts.equate(result[1], image[1], "images that are added have the same channels");
    }
    if (!adds) facts.equate(result[1], sum(channels), "the channels are listed one after another");
}

void JoinedUpsampling::run(Execution& io) const {
    std::vector<Tensor> scaled;
    for (int index = 0; index < io.inputCount(); ++index) {
        const std::int64_t times = io.outputExtents()[2] / std::max<std::int64_t>(1, io.input(index).extents()[2]);
        scaled.push_back(compute(Repeat{times, Axis(2)}, {compute(Repeat{times, Axis(3)}, {io.input(index)})}));
    }
    io.setOutput(0, adds ? compute(Elementwise{}, scaled) : compute(Concat{Axis(1)}, scaled));
}

void ResizeLike::infer(Inference& facts) const {
    facts.setRank(facts.input(1), 4, imageAxes);
    resizesImage(facts, facts.input(1)[2], facts.input(1)[3], "each channel takes the other image's size");
}

void ResizeLike::run(Execution& io) const {
    Resize resize;
    resize.interpolation = kernels::Interpolation::Linear;
    resize.coordinates =
        alignsCorners ? kernels::ResizeCoordinates::AlignCorners : kernels::ResizeCoordinates::HalfPixelOrZero;
    resize.sizes = Operand(io.outputExtents());
    io.setOutput(0, compute(resize, {io.input(0)}));
}

}  // namespace graphstep
