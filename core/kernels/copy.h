#pragma once

#include "core/kernels/view.h"

namespace graphstep::kernels {

/// Where a box of elements lies in an array, counted in elements. Strides may be zero or negative.
struct Strided {
    std::int64_t offset = 0;
    std::span<const std::int64_t> strides;
};

/// Copies a box of `extents`. The one copy behind transpose, slice, concat, split, expand and tile.
void stridedCopy(std::span<const std::int64_t> extents, const View& input, const Strided& from, const Target& output,
                 const Strided& to);

/// Output axis i is input axis order[i].
void transpose(const View& input, std::span<const int> order, const Target& output);
void concat(std::span<const View> inputs, int axis, const Target& output);

}  // namespace graphstep::kernels
