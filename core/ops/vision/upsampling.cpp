#include "core/ops/vision/upsampling.h"

#include "core/ops/layers.h"
#include "core/ops/lowering.h"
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
        facts.equate(result[0], image[0], "the batch size is kept");
        const Size times = exactShare(facts, result[2], image[2], "each image is scaled by a whole number");
        facts.equate(result[3], image[3] * times, "each image is scaled alike in both directions");
        channels.push_back(image[1]);
        if (adds) facts.equate(result[1], image[1], "images that are added have the same channels");
    }
    if (!adds) facts.equate(result[1], sum(channels), "the channels are listed one after another");
}

void NearestUpsampling::lower(Lowering& lowering) const {
    std::vector<ValueId> images = lowering.inputs();
    const std::int64_t height = lowering.extent(images.at(0), Axis(2)) * scale;
    for (ValueId& image : images) {
        const std::int64_t times = height / std::max<std::int64_t>(1, lowering.extent(image, Axis(2)));
        image = lowering.add(Repeat{times, Axis(2)}, {lowering.add(Repeat{times, Axis(3)}, {image})});
    }
    lowering.setOutput(0, images.size() == 1 ? images[0]
                          : adds             ? lowering.add(Elementwise{}, images)
                                             : lowering.add(Concat{Axis(1)}, images));
}

void ResizeLike::infer(Inference& facts) const {
    const Port image = facts.input(0);
    const Port like = facts.input(1);
    facts.sameType({image, facts.output()});
    for (const Port& port : {image, like}) facts.setRank(port, 4, imageAxes);
    facts.setShape(facts.output(), {image[0], image[1], like[2], like[3]}, "each channel takes the other image's size");
}

void ResizeLike::lower(Lowering& lowering) const {
    Resize resize;
    resize.interpolation = kernels::Interpolation::Linear;
    resize.coordinates =
        alignsCorners ? kernels::ResizeCoordinates::AlignCorners : kernels::ResizeCoordinates::HalfPixelOrZero;
    resize.sizes = Operand(lowering.outputExtents());
    lowering.setOutput(0, lowering.add(resize, {lowering.input(0)}));
}

}  // namespace graphstep
