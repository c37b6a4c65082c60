#pragma once

#include "core/kernels/view.h"

// Every input here is float32 or float64 with extents (outer, extent, inner), and is treated along its middle axis.
// The output has the input's type and extents, and may be the input itself except in localResponse.

namespace graphstep::kernels {

/// output = (input - mean) * scale + bias. Each of the three has `extent` elements or is absent.
void scaleChannels(const View& input, const View& mean, const View& scale, const View& bias, const Target& output);

struct StandardizeOptions {
    double epsilon = 0;
    /// Without it the mean is taken as zero, which divides by the root mean square.
    bool centers = true;
    /// Whether epsilon is added to the deviation and not to the variance.
    bool epsilonOutsideRoot = false;
    /// Applied afterwards. Each has `extent` elements or is absent.
    View scale;
    View bias;
    /// Each receives outer * inner elements if present.
    Target mean;
    Target variance;
};
void standardize(const View& input, const StandardizeOptions& options, const Target& output);

/// Divides by (sum of |x|^power + epsilon)^(1 / power), or by `leastNorm` if that is more. Gives zero where both are
/// zero.
void divideByNorm(const View& input, double power, double epsilon, const Target& output, double leastNorm = 0);

/// Divides by (bias + scale * sum of squares)^power, summing from `before` channels back to `after` channels on.
struct LocalResponseOptions {
    std::int64_t before = 0;
    std::int64_t after = 0;
    double bias = 1;
    double scale = 1;
    double power = 1;
};
void localResponse(const View& input, const LocalResponseOptions& options, const Target& output);

enum class SoftmaxKind : std::uint8_t { Plain, Log, Hard };
void softmax(const View& input, SoftmaxKind kind, const Target& output);

}  // namespace graphstep::kernels
