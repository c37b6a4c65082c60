#include "core/ops/vision/upsampling.h"

#include "core/ops/layers.h"
#include "core/ops/math/elementwise.h"
#include "core/ops/shape/concat.h"
#include "core/ops/shape/rearrange.h"
#include "core/ops/vision/resize.h"

namespace graphstep {
namespace {

constexpr std::string_view imageAxes = "an image is batch, channels, height and width";

}  // namespace

void NearestUpsampling::infer(Inference& facts) const {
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

void NearestUpsampling::run(Execution& io) const {
    std::vector<Tensor> scaled;
    for (int index = 0; index < io.inputCount(); ++index) {
        const std::int64_t times = io.outputExtents()[2] / std::max<std::int64_t>(1, io.input(index).extents()[2]);
        scaled.push_back(compute(Repeat{times, Axis(2)}, {compute(Repeat{times, Axis(3)}, {io.input(index)})}));
    }
    io.setOutput(0, adds ? compute(Elementwise{}, scaled) : compute(Concat{Axis(1)}, scaled));
}

void ResizeLike::infer(Inference& facts) const {
    const Port image = facts.input(0);
    const Port like = facts.input(1);
    facts.sameType({image, facts.output()});
    for (const Port& port : {image, like}) facts.setRank(port, 4, imageAxes);
    facts.setShape(facts.output(), {image[0], image[1], like[2], like[3]}, "each channel takes the other image's size");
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
