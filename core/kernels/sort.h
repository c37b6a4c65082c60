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

}  // namespace graphstep::kernels
