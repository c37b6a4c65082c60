#pragma once

#include "core/ops/nn/convolution.h"

namespace graphstep {

/// A channels-first convolution whose taps are displaced. Inputs: data, weights, an optional bias, the offsets and an
/// optional mask.
struct DeformableConvolution : Convolution {
    static constexpr std::string_view family = "DeformableConvolution";

    std::int64_t offsetGroups = 1;

    void infer(Inference& facts) const;
    LayoutAnswer under(const LayoutQuestion& question) const;
    void run(Execution& io) const;
    bool operator==(const DeformableConvolution&) const = default;
};

/// The first version of deformable convolution, which has no mask. A tap before the first pixel reads 0, and one within
/// a pixel past the last reads that pixel, where the later version fades out on both sides.
struct DeformableConvolutionV1 : DeformableConvolution {
    static constexpr std::string_view family = "DeformableConvolutionV1";

    void run(Execution& io) const;
    bool operator==(const DeformableConvolutionV1&) const = default;
};

}  // namespace graphstep
