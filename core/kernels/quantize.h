#pragma once

#include "core/kernels/view.h"

namespace graphstep::kernels {

// The scale and the zero point, which may be absent, are broadcast to the output.

/// input / scale + zeroPoint. For an integer type the quotient is rounded to even and the sum is clamped to the type's
/// range; `saturate` is for 8-bit floats, as in CastOptions.
void quantize(const View& input, const View& scale, const View& zeroPoint, const Target& output, bool saturate = true);

/// quantize() to the 8-bit type `stored` and dequantize() in one pass over float32 values. The output may be the input.
void roundToQuantized(const View& input, float scale, float zeroPoint, DType stored, const Target& output);

/// (input - zeroPoint) * scale
void dequantize(const View& input, const View& scale, const View& zeroPoint, const Target& output);

}  // namespace graphstep::kernels
