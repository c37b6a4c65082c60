#pragma once

#include "core/kernels/view.h"

namespace graphstep::kernels {

struct FourierOptions {
    int axis = 0;
    /// The input is cut or padded with zeros to this many points, at least one.
    std::int64_t length = 0;
    bool inverse = false;
    /// The input is the first half of a real signal's spectrum, and the rest mirrors it.
    bool mirrored = false;
};

/// The discrete Fourier transform of Float64 arrays whose last axis holds a real part and perhaps an imaginary one.
/// The output takes as many of the points and parts as it has room for.
void fourier(const View& input, const FourierOptions& options, const Target& output);

}  // namespace graphstep::kernels
