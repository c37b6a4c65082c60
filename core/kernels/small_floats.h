#pragma once

#include "core/kernels/cast.h"

namespace graphstep::kernels {

/// The floats that C++ has no type for.
constexpr bool isSmallFloat(DType type) {
    return isFloat(type) && type != DType::Float32 && type != DType::Float64;
}

void decodeSmallFloats(DType from, const void* input, float* output, std::int64_t count);
void encodeSmallFloats(const double* input, DType to, void* output, std::int64_t count, const CastOptions& options);
/// The vectorized path from float to Float16 or BFloat16.
void encodeHalves(const float* input, DType to, std::uint16_t* output, std::int64_t count);

}  // namespace graphstep::kernels
