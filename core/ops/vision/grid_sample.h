#pragma once

#include "core/kernels/sampling.h"
#include "core/ops/operator.h"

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

/// Makes a grid for GridSample from a batch of affine matrices.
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

/// Input 0 in float64. Throws Error if it is empty and the output is not.
Tensor sampledImage(const Execution& io);

}  // namespace graphstep
