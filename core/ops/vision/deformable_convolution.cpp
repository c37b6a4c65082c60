#include "core/ops/vision/deformable_convolution.h"

#include "core/ops/layers.h"
#include "core/ops/vision/grid_sample.h"

namespace graphstep {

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

void DeformableConvolutionV1::run(Execution& io) const {
    if (size.size() != 2) throw Error("there is a kernel only for two spatial axes");
    const Extents& extents = io.input(3).extents();
    const std::int64_t pixels = io.outputExtents()[2] * io.outputExtents()[3];
    Reals offsets = io.input(3).reals();
    Reals mask(offsets.size() / 2, 1);
    for (std::int64_t at = 0; at < std::ssize(offsets); ++at) {
        const auto [plane, pixel] = std::lldiv(at, pixels);
        const auto axis = static_cast<int>(plane % 2);
        const auto along = [axis](std::int64_t index, std::int64_t width) {
            return axis == 0 ? index / width : index % width;
        };
        const kernels::WindowAxis moves = SlidingWindow::along(axis, 2);
        const auto undeformed = static_cast<double>(along(pixel, extents[3]) * moves.stride - moves.before +
                                                    along(plane / 2 % (size[0] * size[1]), size[1]) * moves.dilation);
        const auto extent = static_cast<double>(io.input(0).extents()[2 + axis]);
        const double position = undeformed + offsets[at];
        if (position < 0 || position >= extent) mask[plane / 2 * pixels + pixel] = 0;
        offsets[at] = std::min(position, extent - 1) - undeformed;
    }
    const DType type = io.input(3).dtype();
    io.setOutput(0, compute(DeformableConvolution(*this),
                            {io.input(0), io.input(1), io.input(2), Tensor::of(extents, offsets).cast(type),
                             Tensor::of({extents[0], extents[1] / 2, extents[2], extents[3]}, mask).cast(type)}));
}

}  // namespace graphstep
