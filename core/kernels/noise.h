#pragma once

#include <cstdint>
#include <limits>
#include <span>

namespace graphstep::kernels {

/// Sums over the elements of an approximation and of the exact values. Masks and pairs that are not finite are left
/// out, and counted.
struct Noise {
    std::int64_t count = 0;
    double signal = 0;   ///< The squares of the exact values.
    double noise = 0;    ///< The squares of the errors.
    double product = 0;  ///< Of the two sides.
    double maxError = 0;
    double min = std::numeric_limits<double>::infinity();  ///< Of the exact values.
    double max = -min;
    /// Exact values outside the given range, and the squares of their errors.
    std::int64_t clipped = 0;
    double clippedNoise = 0;
    std::int64_t masks = 0;
    std::int64_t broken = 0;  ///< NaN or infinite on one side, and something else on the other.
    std::int64_t sharedNans = 0;
    std::int64_t sharedInfinities = 0;
};

/// Whether both are a mask: so far below zero that a softmax gives 0, whatever number each type has for that.
bool isSameMask(float actual, float exact);

Noise noiseBetween(std::span<const float> actual, std::span<const float> exact, float low, float high);
Noise merged(const Noise& a, const Noise& b);

}  // namespace graphstep::kernels
