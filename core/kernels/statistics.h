#pragma once

#include "core/kernels/view.h"

#include <limits>

namespace graphstep::kernels {

/// The minimum, maximum, mean and deviation are those of the finite elements, and NaN when there are none.
struct Statistics {
    std::int64_t count = 0;
    std::int64_t zeros = 0;
    std::int64_t nans = 0;
    std::int64_t positiveInfinities = 0;
    std::int64_t negativeInfinities = 0;
    double min = std::numeric_limits<double>::quiet_NaN();
    double max = min;
    double mean = min;
    double deviation = min;

    [[gnu::always_inline]] std::int64_t infinities() const { return positiveInfinities + negativeInfinities; }
    [[gnu::always_inline]] std::int64_t finite() const { return count - nans - infinities(); }
};

/// One pass over an array of any real type. The result does not depend on the number of threads.
Statistics statistics(const View& input);
/// The statistics of two arrays taken together.
Statistics merged(const Statistics& a, const Statistics& b);

/// Counts the elements in equal bins from `low` to `high`, both included. The rest, and NaN, are left out.
void histogram(const View& input, double low, double high, std::span<std::int64_t> bins);

/// How two arrays of the same size differ. NaN agrees with NaN and an infinity with itself.
struct Difference {
    std::int64_t mismatches = 0;  ///< Elements further apart than the tolerance.
    double largest = 0;           ///< Infinite where only one side is finite.
    std::int64_t largestAt = 0;
    double rootMeanSquare = 0;  ///< Over the pairs that are both finite, as is the cosine.
    double cosine = 1;          ///< NaN if there is no such pair.
    std::int64_t sharedNans = 0;
    std::int64_t sharedInfinities = 0;
};

/// An element may be `absolute + relative * |expected|` from the one expected.
Difference difference(const View& actual, const View& expected, double absolute, double relative);

}  // namespace graphstep::kernels
