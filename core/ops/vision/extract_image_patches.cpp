#include "core/ops/vision/extract_image_patches.h"

#include "core/kernels/copy.h"
#include "core/ops/layers.h"
#include "core/ops/movement.h"
#include "core/ops/shape/pad.h"

namespace graphstep {

void ExtractImagePatches::infer(Inference& facts) const {
    const Port image = facts.input(0);
    check(2);
    if (size.empty()) throw Error("the window has no size");
    facts.sameType(facts.ports());
    facts.setRank(image, 4, "an image is batch, height, width and channels");
    facts.setShape(facts.output(),
                   {image[0], positions(facts, 0, 2, image[1], size[0]), positions(facts, 1, 2, image[2], size[1]),
                    image[3] * size[0] * size[1]},
                   "each window's pixels become channels");
}

void ExtractImagePatches::run(Execution& io) const {
    const Extents extents = io.outputExtents();
    if (elementCount(extents) == 0) return deliver(io, io.output());
    const auto axes = resolved(std::span(io.input(0).extents()).subspan(1, 2), size);
    const Ints pads{0, axes[0].before, axes[1].before, 0, 0, axes[0].after, axes[1].after, 0};
    const Tensor padded = compute(Pad{Operand(pads)}, {io.input(0)});
    const Ints along = stridesOf(padded.extents());
    const Extents box{extents[0], extents[1], extents[2], size[0], size[1], padded.extents()[3]};
    Ints steps{1, axes[0].stride, axes[1].stride, axes[0].dilation, axes[1].dilation, 1};
    const Ints units{along[0], along[1], along[2], along[1], along[2], 1};
    for (std::size_t axis = 0; axis < box.size(); ++axis) steps[axis] = box[axis] > 1 ? steps[axis] * units[axis] : 0;
    if (padded.dtype() == DType::String) throw Error("it takes numbers, not strings");
    kernels::stridedCopy(box, padded.view(), {0, steps}, io.output().target(), {0, stridesOf(box)});
}

}  // namespace graphstep
