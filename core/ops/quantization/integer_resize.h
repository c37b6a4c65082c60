#pragma once

#include "core/ir/tensor.h"
#include "core/kernels/resize.h"

namespace graphstep {

/// Bilinear resizing of quantized NHWC images as integer-only runtimes round it: signed types at positions with ten
/// bits of fraction, and unsigned ones in float32.
Tensor resizedQuantizedImages(const Tensor& images, const Extents& extents, kernels::ResizeCoordinates coordinates);

}  // namespace graphstep
