#pragma once

#include "core/kernels/resize.h"
#include "core/ops/operator.h"

namespace graphstep {

/// Resamples boxes to one size. Inputs: the images, the boxes (y1, x1, y2, x2) as fractions, and each box's image.
struct CropAndResize {
    static constexpr std::string_view family = "CropAndResize";
    static constexpr Category category = Category::Pooling;

    Operand size;
    kernels::Interpolation interpolation = kernels::Interpolation::Linear;
    double extrapolationValue = 0;

    void infer(Inference& facts) const;
    Layout writtenLayout(const PortFacts&) const { return Layout("NHWC"); }
    void run(Execution& io) const;
    bool operator==(const CropAndResize&) const = default;
};

}  // namespace graphstep
