#pragma once

#include "core/base/dtype.h"

#include <cfloat>
#include <cmath>

namespace graphstep {

/// The largest finite number of an integer type or of a float of 16 bits or more. For a 64-bit integer it is rounded
/// up, and a cast takes it back.
inline double largestFinite(DType type) {
    if (isInteger(type)) return std::ldexp(1, bitSize(type) - (isSigned(type) ? 1 : 0)) - 1;
    if (type == DType::Float16) return 65504;
    if (type == DType::BFloat16) return 0x1.fep127;
    return type == DType::Float64 ? DBL_MAX : FLT_MAX;
}

inline double lowestFinite(DType type) {
    if (!isInteger(type)) return -largestFinite(type);
    return isSigned(type) ? -std::ldexp(1, bitSize(type) - 1) : 0;
}

}  // namespace graphstep
