#include "core/kernels/patches.h"

#include "core/kernels/scratch.h"

#include <cstring>
#include <new>
#include <numeric>

namespace graphstep::kernels {
namespace {

/// Slots along one axis that hold inputs `first`, `first + stride` and so on.
struct PatchStrip {
    std::int64_t slot = 0;
    std::int64_t first = 0;
    std::int64_t count = 0;
};

struct AxisSlots {
    std::vector<PatchStrip> strips;
    std::vector<std::int64_t> taps;
    std::int64_t count = 0;
};

/// Taps a whole number of strides apart share a strip when their inputs overlap.
AxisSlots slotsAlong(const WindowAxis& axis, std::int64_t outputs) {
    const std::int64_t period = axis.stride / std::gcd(axis.stride, axis.dilation);
    const std::int64_t shift = axis.dilation / std::gcd(axis.stride, axis.dilation);
    const std::int64_t strips = shift < outputs ? std::min(period, axis.size) : axis.size;
    AxisSlots slots{.taps = std::vector<std::int64_t>(axis.size)};
    for (std::int64_t strip = 0; strip < strips; ++strip) {
        std::int64_t reach = 0;
        for (std::int64_t tap = strip; tap < axis.size; tap += strips) {
            reach = tap / strips * shift;
            slots.taps[tap] = slots.count + reach;
        }
        slots.strips.push_back({slots.count, strip * axis.dilation - axis.before, outputs + reach});
        slots.count += outputs + reach;
    }
    return slots;
}

PatchStrip withoutPadding(const PatchStrip& strip, std::int64_t stride, std::int64_t inputs) {
    const std::int64_t skipped = strip.first < 0 ? dividedUp(-strip.first, stride) : 0;
    const std::int64_t end = std::min(strip.count, dividedUp(std::max<std::int64_t>(0, inputs - strip.first), stride));
    return {strip.slot + skipped, strip.first + skipped * stride, end - skipped};
}

std::vector<std::int64_t> nestedOffsets(const std::vector<std::int64_t>& outer, std::int64_t extent,
                                        const std::vector<std::int64_t>& inner) {
    std::vector<std::int64_t> offsets;
    offsets.reserve(outer.size() * inner.size());
    for (const std::int64_t base : outer)
        for (const std::int64_t offset : inner) offsets.push_back(base * extent + offset);
    return offsets;
}

/// Rows are short, so this avoids a call: the last piece overlaps the one before it.
template <int Piece, class T>
[[gnu::always_inline]] inline void copyInPieces(const T* from, std::int64_t count, T* to) {
    for (std::int64_t i = 0; i + Piece < count; i += Piece) std::memcpy(to + i, from + i, Piece * sizeof(T));
    std::memcpy(to + count - Piece, from + count - Piece, Piece * sizeof(T));
}

/// Four at a time, reading nothing past the last one.
template <class T>
[[gnu::always_inline]] inline void copyEveryOther(const T* from, std::int64_t count, T* to) {
    using Quad [[gnu::vector_size(4 * sizeof(T))]] = T;
    const auto copyQuad = [&](std::int64_t first) {
        Quad low, high;
        std::memcpy(&low, from + 2 * first, sizeof low);
        std::memcpy(&high, from + 2 * first + 3, sizeof high);
        low = __builtin_shufflevector(low, high, 0, 2, 5, 7);
        std::memcpy(to + first, &low, sizeof low);
    };
    for (std::int64_t first = 0; first + 4 < count; first += 4) copyQuad(first);
    copyQuad(count - 4);
}

}  // namespace

Patches::Patches(const Window& window, const View& input, const View& output) {
    for (std::size_t a = 0; a < window.axes.size(); ++a) {
        const bool last = a + 1 == window.axes.size();
        const std::int64_t inputs = window.spatial(input)[a];
        width = window.spatial(output)[a];
        m_stride = window.axes[a].stride;
        const AxisSlots slots = slotsAlong(window.axes[a], width);
        if (double(slotCount) * double(slots.count) * double(window.channels(input)) > 1e12) throw std::bad_alloc();
        slotCount *= slots.count;
        taps = nestedOffsets(taps, slots.count, slots.taps);
        std::vector<std::int64_t> positions(last ? 1 : width);
        std::iota(positions.begin(), positions.end(), 0);
        rows = nestedOffsets(rows, slots.count, positions);

        std::vector<Run> runs;
        for (const Run& outer : m_runs) {
            for (const PatchStrip& padded : slots.strips) {
                const PatchStrip strip = withoutPadding(padded, m_stride, inputs);
                const std::int64_t length = last ? strip.count : 1;
                for (std::int64_t i = 0; i < strip.count; i += length)
                    runs.push_back({outer.slot * slots.count + strip.slot + i,
                                    outer.pixel * inputs + strip.first + i * m_stride, length});
            }
        }
        m_runs = std::move(runs);
    }
    for (const Run& run : m_runs) m_copied += run.count;
}

template <class T>
void Patches::spread(const T* image, std::int64_t channels, T* slots) const {
    const std::int64_t stride = m_stride;
    for (const Run& run : m_runs) {
        const T* __restrict from = image + run.pixel * channels;
        T* __restrict to = slots + run.slot * channels;
        const std::int64_t count = run.count;
        if (channels != 1)
            for (std::int64_t i = 0; i < count; ++i)
                std::copy_n(from + i * stride * channels, channels, to + i * channels);
        else if (stride == 1 && count >= 8)
            copyInPieces<8>(from, count, to);
        else if (stride == 1 && count >= 4)
            copyInPieces<4>(from, count, to);
        else if (stride == 2 && count >= 4)
            copyEveryOther(from, count, to);
        else
            for (std::int64_t i = 0; i < count; ++i) to[i] = from[stride * i];
    }
}

template void Patches::spread(const float*, std::int64_t, float*) const;
template void Patches::spread(const double*, std::int64_t, double*) const;

}  // namespace graphstep::kernels
