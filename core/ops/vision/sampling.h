#pragma once

#include "core/kernels/sampling.h"
#include "core/ops/nn/convolution.h"

namespace graphstep {

/// Reads channels-first data at the positions that a grid (batch, output pixels..., coordinates) gives.
struct GridSample : kernels::GridOptions {
    static constexpr std::string_view family = "GridSample";
    static constexpr Category category = Category::Pooling;

    /// The grid is (batch, coordinates, output pixels...) instead.
    bool coordinatesFirst = false;

    void infer(Inference& facts) const;
    void run(Execution& io) const;
    bool operator==(const GridSample&) const = default;
};

/// Makes such a grid from a batch of affine matrices.
struct AffineGrid {
    static constexpr std::string_view family = "AffineGrid";
    static constexpr Category category = Category::Arithmetic;

    /// Of the channels-first image that sampling will make.
    Operand shape;
    bool alignCorners = false;

    void infer(Inference& facts) const;
    void run(Execution& io) const;
    bool operator==(const AffineGrid&) const = default;
};

/// Pools boxes of NCHW data to one size. Inputs: data, boxes (x1, y1, x2, y2) and each box's image. Without the third
/// input, each box starts with its image.
struct RegionPool : kernels::RegionOptions {
    static constexpr std::string_view family = "RegionPool";
    static constexpr Category category = Category::Pooling;

    std::int64_t height = 1;
    std::int64_t width = 1;

    void infer(Inference& facts) const;
    void run(Execution& io) const;
    bool operator==(const RegionPool&) const = default;
};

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

}  // namespace graphstep
