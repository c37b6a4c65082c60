#pragma once

#include "core/kernels/sampling.h"
#include "core/ops/operator.h"

namespace graphstep {

/// ROI pooling and ROI align: pools boxes of NCHW data to one size. Inputs: data, boxes (x1, y1, x2, y2) and each box's
/// image. Without the third input, each box starts with its image.
struct RoiPool : kernels::RegionOptions {
    static constexpr std::string_view family = "RoiPool";
    static constexpr Category category = Category::Pooling;

    std::int64_t height = 1;
    std::int64_t width = 1;

    void infer(Inference& facts) const;
    void run(Execution& io) const;
    bool operator==(const RoiPool&) const = default;
};

}  // namespace graphstep
