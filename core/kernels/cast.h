#pragma once

#include "core/kernels/view.h"

namespace graphstep::kernels {

enum class ExponentRounding { Up, Down, Nearest };

struct CastOptions {
    /// A value beyond an 8-bit float's range becomes its largest value, not infinity or NaN.
    bool saturate = true;
    /// For Float8E8M0, which holds only powers of two.
    ExponentRounding rounding = ExponentRounding::Up;

    bool operator==(const CastOptions&) const = default;
};

/// Booleans, integers and real floats convert to each other.
bool canCast(DType from, DType to);

/// Converts each element. Floats round to the nearest even float, or toward zero to an integer, where NaN is 0.
/// Integers wrap, and anything but zero is true. Int2 and Int4 are sign-extended to their byte.
void cast(const View& input, const Target& output, const CastOptions& options = {});

/// cast() on this thread, for a kernel that works in chunks.
void convert(DType from, const void* input, DType to, void* output, std::int64_t count,
             const CastOptions& options = {});

/// The type that arithmetic on `type` is done in, which holds all its values: Float32, Float64, Int64 or UInt64.
constexpr DType computeType(DType type) {
    if (type == DType::Float64 || type == DType::UInt64) return type;
    return isFloat(type) ? DType::Float32 : DType::Int64;
}

}  // namespace graphstep::kernels
