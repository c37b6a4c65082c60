#pragma once

#include "core/ir/tensor.h"

namespace graphstep {

/// Dynamic range quantization: how real data is rounded to 8 bits before it meets quantized weights.
enum class DynamicRange : std::uint8_t { None, Symmetric, Asymmetric };

/// Quantizes each run of `length` elements over its own range, and dequantizes it again.
Tensor roundedToDynamicRange(const Tensor& reals, std::int64_t length, DynamicRange range);

}  // namespace graphstep
