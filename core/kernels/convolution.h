#pragma once

#include "core/kernels/matmul.h"
#include "core/kernels/window.h"

namespace graphstep::kernels {

struct ConvolutionOptions {
    Window window;
    std::int64_t groups = 1;
    /// One element for each output channel.
    View bias;
    Clamp clamp;
    /// Of the output's shape, and added before the clamp. Not for a transposed convolution.
    View addend;
};

/// Float32 or float64, over any number of spatial axes. The weights are (outputs, inputs of a group, taps...), or
/// (outputs, taps..., inputs of a group) when channels come last.
void convolve(const View& input, const View& weights, const ConvolutionOptions& options, const Target& output);

/// Channels-first only, with weights (inputs, outputs of a group, taps...). The window slides over the output.
void convolveTransposed(const View& input, const View& weights, const ConvolutionOptions& options,
                        const Target& output);

}  // namespace graphstep::kernels
