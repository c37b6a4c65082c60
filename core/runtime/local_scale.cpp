#include "core/runtime/local_scale.h"

#include "core/kernels/cast.h"

#include <bit>
#include <cmath>

namespace graphstep {
namespace {

/// With fewer nonzero elements, a slice can be small by chance.
constexpr std::int64_t fewestInSlice = 4;

template <class Visit>
void forEachElementPair(const Tensor& actual, const Tensor& expected, Visit visit) {
    constexpr std::int64_t chunk = 1024;
    double got[chunk];
    double wanted[chunk];
    for (std::int64_t begin = 0; begin < expected.count(); begin += chunk) {
        const std::int64_t count = std::min(chunk, expected.count() - begin);
        for (const auto& [tensor, into] : {std::pair(&actual, &got[0]), std::pair(&expected, &wanted[0])})
            kernels::convert(tensor->dtype(), &tensor->bytes()[begin * byteSize(tensor->dtype())], DType::Float64, into,
                             count);
        for (std::int64_t index = 0; index < count; ++index)
            visit(ElementPair{begin + index, got[index], wanted[index]});
    }
}

/// 0 where the element says nothing of the scale. The actual value stands in for an expected zero, so that a slice of
/// zeros is not judged by its neighbors.
double magnitudeOf(const ElementPair& pair) {
    const double magnitude = std::abs(pair.expected != 0 ? pair.expected : pair.actual);
    return std::isfinite(magnitude) ? magnitude : 0;
}

/// The count and range of some nonzero magnitudes.
struct MagnitudeRange {
    std::int64_t count = 0;
    double min = HUGE_VAL;
    double max = 0;

    void add(double magnitude) {
        ++count;
        min = magnitude < min ? magnitude : min;
        max = magnitude > max ? magnitude : max;
    }
};

/// One range for each power of two that occurs, ascending.
std::vector<MagnitudeRange> octavesOf(const Tensor& actual, const Tensor& expected) {
    std::vector<MagnitudeRange> octaves(2048);
    forEachElementPair(actual, expected, [&, bins = octaves.data()](const ElementPair& pair) {
        if (const double magnitude = magnitudeOf(pair); magnitude > 0)
            bins[std::bit_cast<std::uint64_t>(magnitude) >> 52].add(magnitude);
    });
    std::erase_if(octaves, [](const MagnitudeRange& octave) { return octave.count == 0; });
    return octaves;
}

std::int64_t countIn(const std::vector<MagnitudeRange>& octaves) {
    std::int64_t count = 0;
    for (const MagnitudeRange& octave : octaves) count += octave.count;
    return count;
}

/// Masks and outliers are large and lie above a gap in the magnitudes. Any number of them may do so.
void dropMasks(std::vector<MagnitudeRange>& octaves) {
    constexpr double smallestMask = 64;
    constexpr double narrowestGap = 3;  // In powers of two.
    constexpr double oddsAgainstChance = 16;
    constexpr std::size_t mostMaskOctaves = 4;
    const std::int64_t total = countIn(octaves);
    std::int64_t below = 0;
    for (std::size_t next = 1; next < octaves.size(); ++next) {
        below += octaves[next - 1].count;
        const double gap = std::log2(octaves[next].min) - std::log2(octaves[next - 1].max);
        if (octaves[next].min < smallestMask || gap < narrowestGap) continue;
        // The few sums that nearly cancel also lie below a gap: k of them below one of g, once in 2^(g k) tensors.
        if (gap * static_cast<double>(below) < oddsAgainstChance) continue;
        if (octaves.size() - next <= mostMaskOctaves || below >= total / 64) return octaves.resize(next);
    }
}

double lowestEighth(const std::vector<MagnitudeRange>& octaves) {
    std::int64_t left = countIn(octaves) / 8;
    for (const MagnitudeRange& octave : octaves)
        if ((left -= octave.count) < 0) return octave.max;
    return 0;
}

/// How far below the tensor's max a local scale may fall.
struct ScaleLimits {
    ScaleLimits(const std::vector<MagnitudeRange>& octaves, bool lowPrecision)
        : max(octaves.empty() ? 0 : octaves.back().max), headroom(lowPrecision ? 16 : 4),
          sparse(max / (lowPrecision ? 8 : 128)),
          dense(lowPrecision ? std::min(max / 64, 8.0) : std::min(max / 1024, 1.0)),
          single(std::max(sparse, 32 * lowestEighth(octaves))) {}

    double ofSlice(const MagnitudeRange& slice) const {
        const bool varied = slice.count >= fewestInSlice && slice.min < 0.75 * slice.max;
        return std::max(headroom * slice.max, varied ? dense : sparse);
    }

    double max;       ///< Without masks.
    double headroom;  ///< The terms of a sum are larger than its result.
    double sparse;    ///< For a slice of few or equal values, such as a channel that Relu almost cleared.
    double dense;     ///< For any slice, which may be all that is left of a subtraction.
    double single;    ///< For an element with no slice to go by. Near the max if all are of one kind.
};

/// The slices across one axis, and the one that a walk in row-major order has reached.
struct AxisSlices {
    std::int64_t extent;
    std::int64_t stride;
    std::vector<MagnitudeRange> ranges;
    Reals scales;
    std::int64_t index = 0;
    std::int64_t steps = 0;

    /// The slice of the next element. A whole walk ends where it began.
    std::int64_t next() {
        const std::int64_t current = index;
        if (++steps < stride) return current;
        steps = 0;
        if (++index == extent) index = 0;
        return current;
    }
};

bool isLowPrecision(DType dtype) {
    return isFloat(dtype) && byteSize(dtype) <= 2;
}

}  // namespace

void forEachWithLocalScale(const Tensor& actual, const Tensor& expected,
                           const std::function<void(const ElementPair&, double scale)>& visit) {
    if (expected.count() == 0) return;
    std::vector<MagnitudeRange> octaves = octavesOf(actual, expected);
    dropMasks(octaves);
    const ScaleLimits limits(octaves, isLowPrecision(actual.dtype()) || isLowPrecision(expected.dtype()));

    std::vector<AxisSlices> slices;
    bool hasShortSlices = false;
    std::int64_t stride = expected.count();
    for (const std::int64_t extent : expected.extents()) {
        stride /= extent;
        if (expected.count() / extent < fewestInSlice)
            hasShortSlices = true;
        else if (extent > 1)
            slices.push_back({extent, stride, std::vector<MagnitudeRange>(extent)});
    }
    const std::span<AxisSlices> axes(slices);
    forEachElementPair(actual, expected, [&](const ElementPair& pair) {
        const double magnitude = magnitudeOf(pair);
        for (AxisSlices& axis : axes)
            if (const std::int64_t index = axis.next(); magnitude > 0 && magnitude <= limits.max)
                axis.ranges[index].add(magnitude);
    });
    for (AxisSlices& axis : axes)
        for (const MagnitudeRange& range : axis.ranges) axis.scales.push_back(limits.ofSlice(range));

    forEachElementPair(actual, expected, [&](const ElementPair& pair) {
        const double own = std::abs(pair.expected);
        double scale = limits.max;
        if (hasShortSlices) scale = std::min(scale, std::max(limits.headroom * own, limits.single));
        for (AxisSlices& axis : axes) scale = std::min(scale, axis.scales[axis.next()]);
        visit(pair, std::max(scale, own));
    });
}

}  // namespace graphstep
