#pragma once

// Winograd's F(2×2, 3×3): 16 multiplications for four outputs, in place of 36. Private to the kernels.

#include "core/kernels/convolution.h"

namespace graphstep::kernels {

/// Convolves and returns true, if this is a float32, channels-first 3×3 convolution that is large enough to gain.
/// Also returns false if a sum is not finite, since the transforms can turn an infinity into NaN.
bool convolveByWinograd(const View& input, const View& weights, const ConvolutionOptions& options,
                        const Target& output);

}  // namespace graphstep::kernels
