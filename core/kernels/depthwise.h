#pragma once

// Windows that keep channels apart, in float32. Private to the kernels.

#include "core/kernels/matmul.h"
#include "core/kernels/window.h"

namespace graphstep::kernels {

/// `weights` holds each channel's taps in turn, and `bias` may be null.
void convolveDepthwise(const View& input, const float* weights, const float* bias, const Window& window,
                       const Clamp& clamp, const Target& output);
void windowMaxima(const View& input, const Window& window, const Target& output);
void windowSums(const View& input, const Window& window, const Target& output);

}  // namespace graphstep::kernels
