#include "core/kernels/depthwise.h"

#include "core/kernels/packet.h"
#include "core/kernels/patches.h"
#include "core/kernels/scratch.h"
#include "core/kernels/threads.h"

#include <array>
#include <bit>
#include <numeric>
#include <utility>

namespace graphstep::kernels {
namespace {

enum class TapFold : std::uint8_t { Weighted, Sum, Maximum };

constexpr int floatLanes = lanesOf<float>;
/// Independent sums, enough to hide the latency of a fused multiply-add.
constexpr int packetsAtOnce = 7;

struct DepthwiseJob {
    const View& input;
    const Window& window;
    const Target& output;
    /// What padding holds, and where a fold starts when it has no bias.
    float neutral = 0;
    const float* weights = nullptr;
    const float* bias = nullptr;
    Clamp clamp;
};

template <TapFold Fold>
[[gnu::always_inline]] inline Packet<float> foldTap(Packet<float> sum, Packet<float> value, Packet<float> weight) {
    if constexpr (Fold == TapFold::Weighted) return simd::pmadd(value, weight, sum);
    if constexpr (Fold == TapFold::Sum) return simd::padd(sum, value);
    // All bits set is a NaN, which pmax then keeps.
    return simd::por(simd::pmax(sum, value), simd::pcmp_lt_or_nan(value, value));
}

/// May write past the end of a row, which the next row then overwrites, but never at or past `end`.
[[gnu::always_inline]] inline void storeBefore(const float* end, float* to, Packet<float> value) {
    if (end - to >= floatLanes) return simd::pstoreu(to, value);
    std::array<float, floatLanes> lanes;
    simd::pstoreu(lanes.data(), value);
    for (int i = 0; i < floatLanes; ++i)
        if (i < end - to) to[i] = lanes[i];
}

struct PacketPlace {
    std::int64_t slot = 0;
    std::int64_t pixel = 0;
};

std::vector<PacketPlace> packetPlaces(const Patches& patches) {
    std::vector<PacketPlace> places;
    for (std::int64_t row = 0; row < std::ssize(patches.rows); ++row)
        for (std::int64_t x = 0; x < patches.width; x += floatLanes)
            places.push_back({patches.rows[row] + x, row * patches.width + x});
    while (places.size() % packetsAtOnce != 0) places.push_back(places.back());
    return places;
}

template <TapFold Fold>
void foldPlane(const DepthwiseJob& job, const Patches& patches, std::span<const PacketPlace> places,
               std::int64_t channel, const float* slots, std::span<float> plane) {
    const std::span<const std::int64_t> taps = patches.taps;
    const float* weights = Fold == TapFold::Weighted ? job.weights + channel * taps.size() : nullptr;
    const float start = job.bias ? job.bias[channel] : job.neutral;
    const Packet<float> low = splat(float(job.clamp.low));
    const Packet<float> high = splat(float(job.clamp.high));
    for (std::size_t first = 0; first < places.size(); first += packetsAtOnce) {
        Packet<float> sums[packetsAtOnce];
        const float* from[packetsAtOnce];
#pragma GCC unroll 8
        for (int p = 0; p < packetsAtOnce; ++p) {
            sums[p] = splat(start);
            from[p] = slots + places[first + p].slot;
        }
        for (std::size_t t = 0; t < taps.size(); ++t) {
            const Packet<float> weight = splat(Fold == TapFold::Weighted ? weights[t] : 1.0F);
#pragma GCC unroll 8
            for (int p = 0; p < packetsAtOnce; ++p)
                sums[p] = foldTap<Fold>(sums[p], loadPacket(from[p] + taps[t]), weight);
        }
#pragma GCC unroll 8
        for (int p = 0; p < packetsAtOnce; ++p)
            storeBefore(plane.data() + plane.size(), &plane[places[first + p].pixel], clampPacket(sums[p], low, high));
    }
}

template <TapFold Fold>
void foldChannelsFirst(const DepthwiseJob& job, const Patches& patches) {
    const std::int64_t channels = job.window.channels(job.input);
    const std::int64_t inputPixels = job.window.pixels(job.input);
    const std::int64_t pixels = job.window.pixels(job.output);
    const std::vector<PacketPlace> places = packetPlaces(patches);
    const std::int64_t grain = grainFor(pixels * std::ssize(patches.taps) / 4);
    parallelFor(job.input.extents[0] * channels, grain, [&](std::int64_t begin, std::int64_t end) {
        std::vector<float> slots(patches.slotCount + floatLanes, job.neutral);
        for (std::int64_t plane = begin; plane < end; ++plane) {
            patches.spread(job.input.as<float>() + plane * inputPixels, 1, slots.data());
            foldPlane<Fold>(job, patches, places, plane % channels, slots.data(),
                            {job.output.as<float>() + plane * pixels, std::size_t(pixels)});
        }
    });
}

template <TapFold Fold>
void foldChannelsLast(const DepthwiseJob& job, const Patches& patches) {
    constexpr int packets = 4;
    constexpr int group = packets * floatLanes;
    const std::int64_t channels = job.window.channels(job.input);
    const std::int64_t padded = dividedUp(channels, group) * group;
    const std::int64_t pixels = job.window.pixels(job.output);
    const std::int64_t taps = std::ssize(patches.taps);
    std::vector<float> weights(taps * padded);
    std::vector<float> starts(padded, job.neutral);
    for (std::int64_t c = 0; job.weights && c < channels; ++c)
        for (std::int64_t t = 0; t < taps; ++t) weights[t * padded + c] = job.weights[c * taps + t];
    if (job.bias) std::copy_n(job.bias, channels, starts.begin());
    std::vector<float> slots(patches.slotCount * channels + group, job.neutral);
    const auto foldPixel = [&](const float* from, float* to) {
        for (std::int64_t c = 0; c < channels; c += group) {
            Packet<float> sums[packets];
#pragma GCC unroll 4
            for (int p = 0; p < packets; ++p) sums[p] = loadPacket(&starts[c + p * floatLanes]);
            for (std::int64_t t = 0; t < taps; ++t) {
#pragma GCC unroll 4
                for (int p = 0; p < packets; ++p)
                    sums[p] = foldTap<Fold>(sums[p], loadPacket(from + patches.taps[t] * channels + c + p * floatLanes),
                                            loadPacket(&weights[t * padded + c + p * floatLanes]));
            }
#pragma GCC unroll 4
            for (int p = 0; p < packets; ++p)
                if (c + p * floatLanes < channels)
                    storeBefore(to + channels, to + c + p * floatLanes,
                                clampPacket(sums[p], splat(float(job.clamp.low)), splat(float(job.clamp.high))));
        }
    };
    for (std::int64_t image = 0; image < job.input.extents[0]; ++image) {
        patches.spread(job.input.as<float>() + image * job.window.pixels(job.input) * channels, channels, slots.data());
        parallelFor(pixels, grainFor(channels * taps / 4), [&](std::int64_t begin, std::int64_t end) {
            for (std::int64_t pixel = begin; pixel < end; ++pixel)
                foldPixel(&slots[patches.slotOf(pixel) * channels],
                          job.output.as<float>() + (image * pixels + pixel) * channels);
        });
    }
}

/// Channels-first and 3×3, with each output where the middle of its window is.
bool isCentred3x3(const DepthwiseJob& job) {
    const auto isCentred = [](const WindowAxis& axis) {
        return axis.stride == 1 && axis.dilation == 1 && axis.size == 3 && axis.before == 1;
    };
    return !job.window.channelsLast && job.window.axes.size() == 2 && std::ranges::all_of(job.window.axes, isCentred) &&
           std::ranges::equal(job.input.extents, job.output.extents);
}

/// The packet that starts `Shift` lanes into the pair.
template <std::size_t Shift, std::size_t... Lane>
[[gnu::always_inline]] inline Packet<float> across(Packet<float> first, Packet<float> second,
                                                   std::index_sequence<Lane...>) {
    return __builtin_shufflevector(first, second, (Lane + Shift)...);
}

/// Takes a plane as one long row, so that short rows waste no lanes. Unaligned loads are slow, so each column of the
/// filter is applied in place and its sums are shifted. `masks` drop the sums that wrap from one row to the next.
void convolveFlatPlane(const DepthwiseJob& job, std::int64_t channel, const float* from, std::span<const float> masks,
                       std::span<float> plane) {
    constexpr std::make_index_sequence<floatLanes> lanes;
    const std::int64_t width = job.input.extents[3];
    Packet<float> weights[9];
#pragma GCC unroll 9
    for (int tap = 0; tap < 9; ++tap) weights[tap] = splat(job.weights[channel * 9 + tap]);
    const Packet<float> bias = splat(job.bias ? job.bias[channel] : 0.0F);
    const Packet<float> low = splat(float(job.clamp.low)), high = splat(float(job.clamp.high));
    Packet<float> left = splat(0.0F), rest = left, right = left;
    const float* mask = masks.data();
    for (std::int64_t first = 0; first - floatLanes < std::ssize(plane); first += floatLanes) {
        const Packet<float> above = loadPacket(from + first - width), here = loadPacket(from + first),
                            below = loadPacket(from + first + width);
        Packet<float> sums[3];
#pragma GCC unroll 3
        for (int x = 0; x < 3; ++x)
            sums[x] =
                simd::pmadd(below, weights[6 + x], simd::pmadd(here, weights[3 + x], simd::pmul(above, weights[x])));
        sums[0] = simd::pand(sums[0], loadPacket(mask));
        sums[2] = simd::pand(sums[2], loadPacket(mask + floatLanes));
        mask += 2 * floatLanes;
        if (mask == masks.data() + masks.size()) mask = masks.data();
        if (first > 0)
            storeBefore(plane.data() + plane.size(), &plane[first - floatLanes],
                        clampPacket(simd::padd(rest, across<1>(right, sums[2], lanes)), low, high));
        rest = simd::padd(simd::padd(sums[1], bias), across<floatLanes - 1>(left, sums[0], lanes));
        left = sums[0];
        right = sums[2];
    }
}

void convolveFlat(const DepthwiseJob& job) {
    const std::int64_t channels = job.input.extents[1], width = job.input.extents[3];
    const std::int64_t pixels = job.window.pixels(job.input);
    // For each packet, the pixels that have a right neighbour and then those that have a left one.
    const std::int64_t period =
        std::min(std::lcm<std::int64_t>(width, floatLanes), (pixels / floatLanes + 2) * floatLanes);
    const Scratch<float> masks(2 * period);
    for (std::int64_t i = 0, x = 0; i < period; ++i, x = x + 1 == width ? 0 : x + 1) {
        float* mask = masks.data() + i + i / floatLanes * floatLanes;
        mask[0] = std::bit_cast<float>(x + 1 < width ? -1 : 0);
        mask[floatLanes] = std::bit_cast<float>(x > 0 ? -1 : 0);
    }
    parallelFor(job.input.extents[0] * channels, grainFor(2 * pixels), [&](std::int64_t begin, std::int64_t end) {
        // Reading a plane straight after copying it would wait for the stores, so the next one is copied first.
        const std::int64_t margin = (width / floatLanes + 3) * floatLanes;
        const std::int64_t stride = dividedUp(pixels, floatLanes) * floatLanes + margin;
        const Scratch<float> copies(margin + 2 * stride);
        const auto copyOf = [&](std::int64_t plane) { return copies.data() + margin + plane % 2 * stride; };
        std::fill_n(copies.data(), margin, 0.0F);
        for (const int plane : {0, 1}) std::fill(copyOf(plane) + pixels, copyOf(plane) + stride, 0.0F);
        for (std::int64_t next = begin; next <= end; ++next) {
            if (next < end) std::copy_n(job.input.as<float>() + next * pixels, pixels, copyOf(next));
            if (const std::int64_t plane = next - 1; plane >= begin)
                convolveFlatPlane(job, plane % channels, copyOf(plane), {masks.data(), std::size_t(2 * period)},
                                  {job.output.as<float>() + plane * pixels, std::size_t(pixels)});
        }
    });
}

template <TapFold Fold>
void foldWindows(const DepthwiseJob& job) {
    const Patches patches(job.window, job.input, job.output);
    (job.window.channelsLast ? foldChannelsLast<Fold> : foldChannelsFirst<Fold>)(job, patches);
}

}  // namespace

void convolveDepthwise(const View& input, const float* weights, const float* bias, const Window& window,
                       const Clamp& clamp, const Target& output) {
    const DepthwiseJob job{input, window, output, 0, weights, bias, clamp};
    isCentred3x3(job) ? convolveFlat(job) : foldWindows<TapFold::Weighted>(job);
}

void windowMaxima(const View& input, const Window& window, const Target& output) {
    foldWindows<TapFold::Maximum>({input, window, output, -std::numeric_limits<float>::infinity()});
}

void windowSums(const View& input, const Window& window, const Target& output) {
    foldWindows<TapFold::Sum>({input, window, output});
}

}  // namespace graphstep::kernels
