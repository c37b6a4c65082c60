#include "core/ops/vision/bounded_deformation.h"

#include "core/ops/rules.h"

namespace graphstep {

void BoundedDeformableConvolution::run(Execution& io) const {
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
