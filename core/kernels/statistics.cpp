#include "core/kernels/statistics.h"

#include "core/kernels/chunks.h"
#include "core/kernels/threads.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <mutex>
#include <optional>
#include <vector>

namespace graphstep::kernels {
namespace {

#if defined(__AVX__)
constexpr int statisticLanes = 8;
#else
constexpr int statisticLanes = 4;
#endif
using FloatLanes [[gnu::vector_size(statisticLanes * sizeof(float))]] = float;
using CountLanes [[gnu::vector_size(statisticLanes * sizeof(float))]] = std::int32_t;

using RealChunk = std::array<double, chunkSize>;

std::span<const double> readReals(const View& input, std::int64_t begin, std::int64_t end, RealChunk& buffer) {
    const std::int64_t count = std::min(chunkSize, end - begin);
    convert(input.dtype, elementAt(input.data, input.dtype, begin), DType::Float64, buffer.data(), count);
    return std::span(buffer).first(count);
}

/// Answers for ordinary floats, a whole number of vector pairs long. Non-finite elements, and those whose squares
/// leave float's range, show in the sums and are left to carefulStatistics().
std::optional<Statistics> quickStatistics(const float* values, std::int64_t count) {
    // Sums are taken around an element, so that a large mean does not cancel a small deviation.
    const float centre = values[0];
    FloatLanes low = FloatLanes{} + centre;
    FloatLanes high = low;
    FloatLanes sum{};
    FloatLanes squares{};
    CountLanes zeros{};
    for (std::int64_t i = 0; i < count; i += 2 * statisticLanes) {
        FloatLanes a;
        FloatLanes b;
        std::memcpy(&a, values + i, sizeof a);
        std::memcpy(&b, values + i + statisticLanes, sizeof b);
        const FloatLanes smaller = a < b ? a : b;
        const FloatLanes larger = a > b ? a : b;
        low = smaller < low ? smaller : low;
        high = larger > high ? larger : high;
        zeros -= (a == 0) + (b == 0);
        a -= centre;
        b -= centre;
        sum += a + b;
        squares += a * a + b * b;
    }
    Statistics result{.count = count, .min = centre, .max = centre};
    double total = 0;
    double totalSquares = 0;
    for (int lane = 0; lane < statisticLanes; ++lane) {
        result.min = std::min<double>(result.min, low[lane]);
        result.max = std::max<double>(result.max, high[lane]);
        result.zeros += zeros[lane];
        total += sum[lane];
        totalSquares += squares[lane];
    }
    if (!std::isfinite(totalSquares) || (totalSquares < 1e-30 && result.min != result.max)) return std::nullopt;
    const double offset = total / static_cast<double>(count);
    result.mean = centre + offset;
    result.deviation = std::sqrt(std::max(totalSquares / static_cast<double>(count) - offset * offset, 0.0));
    return result;
}

Statistics carefulStatistics(std::span<const double> values) {
    constexpr double infinity = std::numeric_limits<double>::infinity();
    Statistics result{.count = std::ssize(values)};
    double low = infinity;
    double high = -infinity;
    for (const double value : values) {
        if (std::isfinite(value)) {
            low = std::min(low, value);
            high = std::max(high, value);
            result.zeros += value == 0;
        } else {
            ++(value > 0 ? result.positiveInfinities : value < 0 ? result.negativeInfinities : result.nans);
        }
    }
    if (result.finite() == 0) return result;
    // Dividing by a power of two is exact, and keeps the squares of the largest and smallest doubles in range.
    const int exponent = std::ilogb(std::max({-low, high, std::numeric_limits<double>::min()}));
    const double scale = std::ldexp(1.0, -exponent);
    const auto terms = static_cast<double>(result.finite());
    double sum = 0;
    for (const double value : values) sum += std::isfinite(value) ? value * scale : 0;
    const double mean = std::clamp(sum / terms, low * scale, high * scale);
    double squares = 0;
    for (const double value : values) squares += std::isfinite(value) ? std::pow(value * scale - mean, 2) : 0;
    result.min = low;
    result.max = high;
    result.mean = mean / scale;
    result.deviation = std::sqrt(squares / terms) / scale;
    return result;
}

Statistics statisticsOfRange(const View& input, std::int64_t begin, std::int64_t end) {
    const bool fitsFloat = input.dtype == DType::Float32 || byteSize(input.dtype) <= 2;
    Statistics total;
    std::array<float, 4 * chunkSize> floats;
    RealChunk reals;
    while (begin < end) {
        const std::int64_t whole = std::min<std::int64_t>(floats.size(), end - begin) & -(2 * statisticLanes);
        std::optional<Statistics> part;
        if (fitsFloat && whole > 0) {
            const void* values = elementAt(input.data, input.dtype, begin);
            if (input.dtype != DType::Float32) {
                convert(input.dtype, values, DType::Float32, floats.data(), whole);
                values = floats.data();
            }
            part = quickStatistics(static_cast<const float*>(values), whole);
        }
        if (!part) part = carefulStatistics(readReals(input, begin, end, reals));
        total = merged(total, *part);
        begin += part->count;
    }
    return total;
}

}  // namespace

Statistics merged(const Statistics& a, const Statistics& b) {
    Statistics result = a.finite() > 0 ? a : b;
    result.count = a.count + b.count;
    result.zeros = a.zeros + b.zeros;
    result.nans = a.nans + b.nans;
    result.positiveInfinities = a.positiveInfinities + b.positiveInfinities;
    result.negativeInfinities = a.negativeInfinities + b.negativeInfinities;
    if (a.finite() == 0 || b.finite() == 0) return result;
    const double shareA = static_cast<double>(a.finite()) / static_cast<double>(result.finite());
    const double shareB = static_cast<double>(b.finite()) / static_cast<double>(result.finite());
    result.min = std::min(a.min, b.min);
    result.max = std::max(a.max, b.max);
    result.mean = std::clamp(a.mean * shareA + b.mean * shareB, result.min, result.max);
    result.deviation = std::hypot(a.deviation * std::sqrt(shareA), b.deviation * std::sqrt(shareB),
                                  (a.mean / 2 - b.mean / 2) * (2 * std::sqrt(shareA * shareB)));
    return result;
}

Statistics statistics(const View& input) {
    constexpr std::int64_t partSize = 2 * elementsPerTask;
    const std::int64_t count = input.count();
    if (count <= partSize) return statisticsOfRange(input, 0, count);
    std::vector<Statistics> parts((count + partSize - 1) / partSize);
    parallelFor(std::ssize(parts), 1, [&](std::int64_t first, std::int64_t last) {
        for (std::int64_t part = first; part < last; ++part)
            parts[part] = statisticsOfRange(input, part * partSize, std::min(count, (part + 1) * partSize));
    });
    Statistics total;
    for (const Statistics& part : parts) total = merged(total, part);
    return total;
}

void histogram(const View& input, double low, double high, std::span<std::int64_t> bins) {
    std::ranges::fill(bins, 0);
    if (bins.empty()) return;
    const double halfWidth = high / 2 - low / 2;  // The whole width may overflow.
    const auto binCount = static_cast<double>(bins.size());
    std::mutex mutex;
    parallelFor(input.count(), 8 * elementsPerTask, [&](std::int64_t begin, std::int64_t end) {
        std::vector<std::int64_t> counts(bins.size());
        RealChunk reals;
        for (; begin < end; begin += chunkSize)
            for (const double value : readReals(input, begin, end, reals)) {
                if (std::isnan(value) || value < low || value > high) continue;
                const double position = (value / 2 - low / 2) / halfWidth * binCount;
                ++counts[position > 0 ? static_cast<std::size_t>(std::min(position, binCount - 1)) : 0];
            }
        const std::scoped_lock lock(mutex);
        for (std::size_t bin = 0; bin < bins.size(); ++bin) bins[bin] += counts[bin];
    });
}

Difference difference(const View& actual, const View& expected, double absolute, double relative) {
    Difference result;
    double squares = 0;
    double product = 0;
    double actualSquares = 0;
    double expectedSquares = 0;
    std::int64_t finite = 0;
    RealChunk actualReals;
    RealChunk expectedReals;
    // Doubles cannot tell neighbouring 64-bit integers apart.
    const bool wideIntegers = actual.dtype == expected.dtype && isInteger(actual.dtype) && byteSize(actual.dtype) == 8;
    const std::int64_t count = actual.count();
    for (std::int64_t begin = 0; begin < count; begin += chunkSize) {
        const auto got = readReals(actual, begin, count, actualReals);
        const auto wanted = readReals(expected, begin, count, expectedReals);
        for (std::size_t i = 0; i < got.size(); ++i) {
            const double a = got[i];
            const double b = wanted[i];
            double gap = std::abs(a - b);
            if (wideIntegers && gap == 0)
                gap = std::abs(static_cast<double>(static_cast<std::int64_t>(actual.as<std::uint64_t>()[begin + i] -
                                                                             expected.as<std::uint64_t>()[begin + i])));
            if (std::isfinite(a) && std::isfinite(b)) {
                ++finite;
                squares += gap * gap;
                product += a * b;
                actualSquares += a * a;
                expectedSquares += b * b;
                result.mismatches += gap > absolute + relative * std::abs(b);
            } else {
                gap = a == b || (std::isnan(a) && std::isnan(b)) ? 0 : std::numeric_limits<double>::infinity();
                ++(gap > 0 ? result.mismatches : std::isnan(a) ? result.sharedNans : result.sharedInfinities);
            }
            if (gap <= result.largest) continue;
            result.largest = gap;
            result.largestAt = begin + static_cast<std::int64_t>(i);
        }
    }
    if (finite == 0) result.cosine = std::numeric_limits<double>::quiet_NaN();
    if (squares == 0) return result;
    result.rootMeanSquare = std::sqrt(squares / static_cast<double>(finite));
    const double lengths = std::sqrt(actualSquares) * std::sqrt(expectedSquares);
    result.cosine = lengths > 0 ? product / lengths : 0;
    return result;
}

}  // namespace graphstep::kernels
