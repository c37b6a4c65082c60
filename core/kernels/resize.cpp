#include "core/kernels/resize.h"

#include "core/kernels/scratch.h"
#include "core/kernels/threads.h"

#include <cmath>
#include <cstring>
#include <utility>
#include <vector>

namespace graphstep::kernels {
namespace {

double sourcePosition(const Sampling& sampling, const AxisScale& axis, double inputs, double outputs, double o) {
    const double unrounded = axis.scale * inputs;
    // Runtimes round the quotient to float32 before they subtract, which decides a tie for a scale such as 1/3.
    const double centre = (o + 0.5) / axis.scale;
    const bool decidesTies = sampling.interpolation == Interpolation::Nearest && inputs < (1 << 22);
    const double halfPixel = (decidesTies ? double(float(centre)) : centre) - 0.5;
    switch (sampling.coordinates) {
    case ResizeCoordinates::HalfPixel: return halfPixel;
    case ResizeCoordinates::HalfPixelSymmetric: return inputs / 2 * (1 - outputs / unrounded) + halfPixel;
    case ResizeCoordinates::HalfPixelOrZero: return outputs > 1 ? halfPixel : 0;
    case ResizeCoordinates::PixelCenter: return centre;
    case ResizeCoordinates::AlignCorners: return outputs > 1 ? o * (inputs - 1) / (outputs - 1) : 0;
    case ResizeCoordinates::AlignedCenter: return outputs > 1 ? (o + 0.5) * (inputs - 1) / (outputs - 1) : centre;
    case ResizeCoordinates::Asymmetric: return o / axis.scale;
    case ResizeCoordinates::Region: break;
    }
    const double fraction = outputs > 1 ? o / (outputs - 1) : 0.5;
    return (axis.regionStart + fraction * (axis.regionEnd - axis.regionStart)) * (inputs - 1);
}

double steppedPosition(ResizeCoordinates coordinates, float inputs, float outputs, float o) {
    if (coordinates == ResizeCoordinates::AlignCorners && outputs > 1) return o * ((inputs - 1) / (outputs - 1));
    if (coordinates == ResizeCoordinates::AlignedCenter)
        return (o + 0.5F) * (outputs > 1 ? (inputs - 1) / (outputs - 1) : inputs);
    const bool centred = coordinates == ResizeCoordinates::HalfPixel || coordinates == ResizeCoordinates::PixelCenter;
    const volatile float scaled = (centred ? o + 0.5F : o) * (inputs / outputs);  // Not fused with the subtraction.
    return coordinates == ResizeCoordinates::HalfPixel ? scaled - 0.5F : scaled;
}

std::int64_t nearestIndex(double exact, NearestRounding rounding, std::int64_t inputs) {
    // Runtimes work in float32, where a position that only misses a tie by the scale's rounding is on it.
    const double position = inputs < (1 << 22) ? double(float(exact)) : exact;
    const double index = rounding == NearestRounding::HalfDown ? std::ceil(position - 0.5)
                         : rounding == NearestRounding::HalfUp ? std::floor(position + 0.5)
                         : rounding == NearestRounding::Floor  ? std::floor(position)
                                                               : std::ceil(position);
    return std::int64_t(std::clamp(index, 0.0, double(inputs - 1)));
}

struct ResizeTap {
    std::int64_t index = 0;
    double weight = 1;
};

/// Output o blends taps[starts[o]] up to taps[starts[o + 1]]. With none it lies outside the input.
struct ResizeTaps {
    std::vector<std::size_t> starts{0};
    std::vector<ResizeTap> taps;
};

void addFilterTaps(const Sampling& sampling, double scale, double position, std::int64_t inputs,
                   std::vector<ResizeTap>& taps) {
    const double squeeze = sampling.antialias ? std::clamp(scale, 0.5 / double(inputs), 1.0) : 1.0;
    const double radius = (sampling.interpolation == Interpolation::Linear ? 1 : 2) / squeeze;
    const std::size_t first = taps.size();
    double total = 0;
    for (auto i = std::int64_t(std::ceil(position - radius)); double(i) < position + radius; ++i) {
        const double weight = filterWeight(sampling, (double(i) - position) * squeeze);
        if (weight == 0 || (sampling.excludesOutside && (i < 0 || i >= inputs))) continue;
        taps.push_back({std::clamp<std::int64_t>(i, 0, inputs - 1), weight});
        total += weight;
    }
    for (std::size_t t = first; t < taps.size(); ++t) taps[t].weight /= total;
    if (taps.size() == first) taps.push_back({nearestIndex(position, NearestRounding::Floor, inputs)});
}

ResizeTaps resizeTaps(const Sampling& sampling, const AxisScale& axis, std::int64_t inputs, std::int64_t outputs) {
    ResizeTaps table;
    const bool floors = sampling.rounding == NearestRounding::CeilIfShrinking && axis.scale >= 1;
    const NearestRounding rounding = floors ? NearestRounding::Floor : sampling.rounding;
    for (std::int64_t o = 0; o < outputs; ++o) {
        double position = sampling.stepsInFloat32
                              ? steppedPosition(sampling.coordinates, float(inputs), float(outputs), float(o))
                              : sourcePosition(sampling, axis, double(inputs), double(outputs), double(o));
        if (sampling.positionParts > 0)
            position = std::nearbyint(position * sampling.positionParts) / sampling.positionParts;
        const bool inside = sampling.coordinates == ResizeCoordinates::Region
                                ? position >= 0 && float(position) <= float(inputs - 1)
                                : std::abs(position) < 1e15;
        if (inside && sampling.interpolation != Interpolation::Nearest)
            addFilterTaps(sampling, axis.scale, position, inputs, table.taps);
        else if (inside || sampling.coordinates != ResizeCoordinates::Region)
            table.taps.push_back({inside ? nearestIndex(position, rounding, inputs) : 0});
        table.starts.push_back(table.taps.size());
    }
    return table;
}

void pickNearest(const View& input, const std::vector<ResizeTap>& taps, const Target& output) {
    const std::int64_t bytes = input.extents[2] * byteSize(input.dtype);
    const std::int64_t grain = grainFor(std::ssize(taps) * input.extents[2]);
    parallelFor(input.extents[0], grain, [&](std::int64_t begin, std::int64_t end) {
        for (std::int64_t outer = begin; outer < end; ++outer) {
            const std::byte* from = input.as<std::byte>() + outer * input.extents[1] * bytes;
            std::byte* to = output.as<std::byte>() + outer * std::ssize(taps) * bytes;
            if (bytes == 4)  // A constant size is copied without a call.
                for (const ResizeTap& tap : taps) std::memcpy(std::exchange(to, to + 4), from + tap.index * 4, 4);
            else
                for (const ResizeTap& tap : taps) to = std::copy_n(from + tap.index * bytes, bytes, to);
        }
    });
}

template <class T>
void blendTaps(const View& input, const ResizeTaps& table, T outside, const Target& output) {
    const std::int64_t outputs = output.extents[1];
    const std::int64_t inner = input.extents[2];
    parallelFor(input.extents[0], grainFor(outputs * inner * 2), [&](std::int64_t begin, std::int64_t end) {
        for (std::int64_t outer = begin; outer < end; ++outer) {
            const T* from = input.as<T>() + outer * input.extents[1] * inner;
            T* to = output.as<T>() + outer * outputs * inner;
            for (std::int64_t o = 0; o < outputs; ++o, to += inner) {
                const std::span taps(table.taps.data() + table.starts[o], table.taps.data() + table.starts[o + 1]);
                T sum = taps.empty() ? outside : T{};
                if (inner == 1) {
                    for (const ResizeTap& tap : taps) sum += T(tap.weight) * from[tap.index];
                    *to = sum;
                    continue;
                }
                std::fill_n(to, inner, sum);
                for (const ResizeTap& tap : taps)
                    for (std::int64_t i = 0; i < inner; ++i) to[i] += T(tap.weight) * from[tap.index * inner + i];
            }
        }
    });
}

}  // namespace

double filterWeight(const Sampling& sampling, double distance) {
    const double x = std::abs(distance);
    if (sampling.interpolation != Interpolation::Cubic) return std::max(0.0, 1 - x);
    const double a = sampling.cubicCoefficient;
    if (x <= 1) return ((a + 2) * x - (a + 3)) * x * x + 1;
    return x < 2 ? ((a * x - 5 * a) * x + 8 * a) * x - 4 * a : 0;
}

void resizeAxis(const View& input, const Sampling& sampling, const AxisScale& axis, const Target& output) {
    if (output.count() == 0) return;
    const ResizeTaps table = resizeTaps(sampling, axis, input.extents[1], output.extents[1]);
    if (sampling.interpolation == Interpolation::Nearest && sampling.coordinates != ResizeCoordinates::Region)
        pickNearest(input, table.taps, output);
    else
        withReal(input, [&]<class T>(T) { blendTaps(input, table, T(sampling.outsideValue), output); });
}

}  // namespace graphstep::kernels
