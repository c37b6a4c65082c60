#pragma once

#include "core/ir/tensor.h"

#include <functional>

namespace graphstep {

/// One element of two tensors with the same extents.
struct ElementPair {
    std::int64_t position = 0;
    double actual = 0;
    double expected = 0;
};

/// Calls `visit` for each element, in order, with the magnitude that its rounding error can be expected to follow.
///
/// That is not the element's own magnitude, since a sum may cancel, nor the tensor's max, since one tensor may hold
/// boxes, scores and masks. It is taken from the slices (row, column, channel) that the element lies in: the one with
/// the smallest values decides. Masks are left out. Linear in the number of elements.
void forEachWithLocalScale(const Tensor& actual, const Tensor& expected,
                           const std::function<void(const ElementPair&, double scale)>& visit);

}  // namespace graphstep
