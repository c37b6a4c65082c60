#include "core/kernels/depthwise.h"

#include "core/kernels/packet.h"
#include "core/kernels/patches.h"
#include "core/kernels/scratch.h"
#include "core/kernels/threads.h"

#include <array>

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

template <TapFold Fold>
void foldWindows(const DepthwiseJob& job) {
    const Patches patches(job.window, job.input, job.output);
    (job.window.channelsLast ? foldChannelsLast<Fold> : foldChannelsFirst<Fold>)(job, patches);
}

}  // namespace

void convolveDepthwise(const View& input, const float* weights, const float* bias, const Window& window,
                       const Clamp& clamp, const Target& output) {
    foldWindows<TapFold::Weighted>({input, window, output, 0, weights, bias, clamp});
}

void windowMaxima(const View& input, const Window& window, const Target& output) {
    foldWindows<TapFold::Maximum>({input, window, output, -std::numeric_limits<float>::infinity()});
}

void windowSums(const View& input, const Window& window, const Target& output) {
    foldWindows<TapFold::Sum>({input, window, output});
}

}  // namespace graphstep::kernels
