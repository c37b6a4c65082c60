#pragma once

#include "core/kernels/view.h"

// The arithmetic of integer-only inference, which rounds in its own places.

namespace graphstep::kernels {

/// A real factor as `fraction` × 2^(`shift` - 31).
struct Multiplier {
    /// The nearest one. The factor is finite.
    explicit Multiplier(double factor);

    /// The product is rounded to the fraction's precision, and once more by the shift.
    std::int64_t times(std::int64_t number) const;
    /// For sums of more than 32 bits: the fraction is cut to 16, and the product is rounded once.
    std::int64_t timesWide(std::int64_t number) const;

    std::int64_t fraction = 0;
    int shift = 0;
};

/// Halves go away from zero.
std::int64_t roundedShift(std::int64_t number, int bits);

/// Divides each row of int64 values by its L2 norm, in 128ths. With `scalesFirst`, the 128 multiplies the values
/// instead of joining the norm's shift, which rounds differently.
void normalizeQuantizedRows(const Target& rows, bool scalesFirst);

/// Multiplies int64 elements in place. The multipliers repeat along the elements, so they are those of the last axis.
void multiply(const Target& numbers, std::span<const Multiplier> multipliers, bool wide);

/// The softmax of each row of int64 values that lie within 255 of each other, in 256ths. `step` is what one unit adds
/// to the exponent, and is positive.
void quantizedSoftmax(const Target& rows, double step);

/// Rounds each row of a float32 matrix to 8-bit values that span the row's own range, and gives what they stand for.
/// A symmetric range has 0 in its middle.
void roundToDynamicRange(const View& rows, bool symmetric, const Target& output);

}  // namespace graphstep::kernels
