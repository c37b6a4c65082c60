#pragma once

#include "core/kernels/view.h"

#include <vector>

namespace graphstep::kernels {

/// A key for each element of a Float64, Int64 or UInt64 array, in the same order as the elements. Both zeros have one
/// key, and NaN has the greatest.
std::vector<std::uint64_t> orderKeys(const View& input);

/// Fills the Int64 `positions` with where the best elements along `axis` are, best first; of equals, the earlier.
/// The input has a type that orderKeys takes.
void topPositions(const View& input, int axis, bool largest, const Target& positions);

struct Suppression {
    std::int64_t mostKept = 0;
    float overlapAbove = 0;
    float scoreAbove = 0;
    /// Boxes are centre and size, not two opposite corners.
    bool centred = false;
};

/// Greedy non-maximum suppression over boxes of four numbers each. Gives the positions kept, best first.
std::vector<std::int64_t> suppressOverlaps(const float* boxes, std::span<const float> scores, const Suppression& rule);
/// The soft form: each box that is kept scales the scores of the others by exp(-overlap² / (2 sigma)).
std::vector<std::int64_t> weakenOverlaps(const float* boxes, std::span<float> scores, const Suppression& rule,
                                         float sigma);

}  // namespace graphstep::kernels
