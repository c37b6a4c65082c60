#pragma once

#include "core/ops/vision/sampling.h"

namespace graphstep {

/// The first version of deformable convolution, which has no mask. A tap before the first pixel reads 0, and one within
/// a pixel past the last reads that pixel, where the later version fades out on both sides.
struct BoundedDeformableConvolution : DeformableConvolution {
    static constexpr std::string_view family = "BoundedDeformableConvolution";

    void run(Execution& io) const;
    bool operator==(const BoundedDeformableConvolution&) const = default;
};

}  // namespace graphstep
