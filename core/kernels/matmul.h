#pragma once

#include "core/kernels/view.h"

#include <limits>

namespace graphstep::kernels {

/// Bounds applied to a result as it is written, which is how Relu and Clip are fused. NaN stays NaN.
struct Clamp {
    double low = -std::numeric_limits<double>::infinity();
    double high = std::numeric_limits<double>::infinity();
};

struct MatMulOptions {
    bool transposeLeft = false;
    bool transposeRight = false;
    double scale = 1;
    /// One element for each column of the result.
    View bias;
    /// Adds to what the output holds, in place of a bias.
    bool accumulate = false;
    Clamp clamp;
    /// What packRight() made of the right operand, which spares packing it in each call. The result is the same.
    const float* packedRight = nullptr;
};

/// For a float32 matrix that is the right operand of many products: how many elements packRight() writes.
std::int64_t packedRightCount(const View& right, bool transposed);
void packRight(const View& right, bool transposed, float* packed);

/// output = clamp(scale * left * right + bias) on the last two axes; the axes before them broadcast.
/// All arrays have rank 2 or more and one type: float32, float64, or int64, which wraps and is not clamped.
void matMul(const View& left, const View& right, const MatMulOptions& options, const Target& output);

}  // namespace graphstep::kernels
