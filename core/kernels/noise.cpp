#include "core/kernels/noise.h"

#include "core/kernels/chunks.h"
#include "core/kernels/threads.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <optional>
#include <vector>

namespace graphstep::kernels {
namespace {

#if defined(__AVX__)
constexpr int noiseLanes = 8;
#else
constexpr int noiseLanes = 4;
#endif
using NoiseReals [[gnu::vector_size(noiseLanes * sizeof(float))]] = float;

/// Converters clamp a mask to -1e4, -65504 or the like, and a model may scale it afterwards.
constexpr float highestMask = -9000;
constexpr float highestClampedMask = -1000;
constexpr float highestWideMask = -1e6F;
constexpr float largestNumber = 1e30F;

Noise carefulNoise(const float* actual, const float* exact, std::int64_t count, float low, float high) {
    Noise sums;
    for (std::int64_t index = 0; index < count; ++index) {
        const double got = actual[index];
        const double wanted = exact[index];
        if (std::isinf(got) && got == wanted) {
            ++sums.sharedInfinities;
        } else if (isSameMask(actual[index], exact[index])) {
            ++sums.masks;
        } else if (!std::isfinite(wanted)) {
            ++(std::isnan(got) && std::isnan(wanted) ? sums.sharedNans : sums.broken);
        } else {
            const bool isClipped = wanted < low || wanted > high;
            sums.min = std::min(sums.min, wanted);
            sums.max = std::max(sums.max, wanted);
            sums.clipped += isClipped;
            ++(std::isfinite(got) ? sums.count : sums.broken);
            if (!std::isfinite(got)) continue;
            const double error = got - wanted;
            sums.signal += wanted * wanted;
            sums.noise += error * error;
            sums.product += got * wanted;
            sums.maxError = std::max(sums.maxError, std::abs(error));
            sums.clippedNoise += isClipped ? error * error : 0;
        }
    }
    return sums;
}

/// Answers for ordinary floats, a whole number of vectors long.
std::optional<Noise> quickNoise(const float* actual, const float* exact, std::int64_t count, float low, float high) {
    NoiseReals signal{};
    NoiseReals noise{};
    NoiseReals product{};
    NoiseReals worst{};
    NoiseReals clipped{};
    NoiseReals clippedNoise{};
    NoiseReals least = NoiseReals{} + exact[0];
    NoiseReals greatest = least;
    for (std::int64_t index = 0; index < count; index += noiseLanes) {
        NoiseReals got;
        NoiseReals wanted;
        std::memcpy(&got, actual + index, sizeof got);
        std::memcpy(&wanted, exact + index, sizeof wanted);
        const NoiseReals square = (got - wanted) * (got - wanted);
        const auto isClipped = (wanted < low) | (wanted > high);
        signal += wanted * wanted;
        noise += square;
        product += got * wanted;
        worst = square > worst ? square : worst;
        least = wanted < least ? wanted : least;
        greatest = wanted > greatest ? wanted : greatest;
        clipped += isClipped ? NoiseReals{} + 1 : NoiseReals{};
        clippedNoise += isClipped ? square : NoiseReals{};
    }
    Noise sums{.count = count};
    for (int lane = 0; lane < noiseLanes; ++lane)
        sums = merged(sums, {0, signal[lane], noise[lane], product[lane], worst[lane], least[lane], greatest[lane],
                             std::int64_t(clipped[lane]), clippedNoise[lane]});
    sums.maxError = std::sqrt(sums.maxError);
    const bool underflows = sums.signal < 1e-20 && (sums.min != 0 || sums.max != 0);
    if (!std::isfinite(sums.signal + sums.noise) || underflows || sums.min <= highestMask) return std::nullopt;
    return sums;
}

}  // namespace

bool isSameMask(float actual, float exact) {
    if (exact <= highestWideMask) return actual <= highestClampedMask;
    if (exact >= largestNumber) return actual >= -highestMask;
    return exact <= highestMask && std::abs(actual - exact) <= -exact / 64;
}

Noise merged(const Noise& a, const Noise& b) {
    return {a.count + b.count,
            a.signal + b.signal,
            a.noise + b.noise,
            a.product + b.product,
            std::max(a.maxError, b.maxError),
            std::min(a.min, b.min),
            std::max(a.max, b.max),
            a.clipped + b.clipped,
            a.clippedNoise + b.clippedNoise,
            a.masks + b.masks,
            a.broken + b.broken,
            a.sharedNans + b.sharedNans,
            a.sharedInfinities + b.sharedInfinities};
}

Noise noiseBetween(std::span<const float> actual, std::span<const float> exact, float low, float high) {
    constexpr std::int64_t partSize = 4 * chunkSize;
    const auto ofPart = [&](std::int64_t part) {
        const float* got = actual.data() + part * partSize;
        const float* wanted = exact.data() + part * partSize;
        const std::int64_t count = std::min(partSize, std::ssize(exact) - part * partSize);
        const std::int64_t whole = count & -noiseLanes;
        const std::optional<Noise> quick = whole > 0 ? quickNoise(got, wanted, whole, low, high) : std::nullopt;
        const std::int64_t done = quick ? whole : 0;
        return merged(quick.value_or(Noise()), carefulNoise(got + done, wanted + done, count - done, low, high));
    };
    std::vector<Noise> parts((exact.size() + partSize - 1) / partSize);
    parallelFor(std::ssize(parts), 2 * elementsPerTask / partSize, [&](std::int64_t first, std::int64_t last) {
        for (std::int64_t part = first; part < last; ++part) parts[part] = ofPart(part);
    });
    Noise total;
    for (const Noise& part : parts) total = merged(total, part);
    return total;
}

}  // namespace graphstep::kernels
