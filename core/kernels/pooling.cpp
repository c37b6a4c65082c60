#include "core/kernels/pooling.h"

#include "core/kernels/depthwise.h"
#include "core/kernels/scratch.h"
#include "core/kernels/threads.h"

#include <cmath>
#include <vector>

namespace graphstep::kernels {
namespace {

/// The taps [first, end) of window `position` that fall in [low, high).
std::pair<std::int64_t, std::int64_t> tapsWithin(const WindowAxis& axis, std::int64_t position, std::int64_t low,
                                                 std::int64_t high) {
    const std::int64_t start = position * axis.stride - axis.before;
    const std::int64_t first = start < low ? dividedUp(low - start, axis.dilation) : 0;
    const std::int64_t end = std::min(axis.size, dividedUp(std::max<std::int64_t>(0, high - start), axis.dilation));
    return {first, std::max(first, end)};
}

/// What an average divides by, for each output pixel.
std::vector<double> poolDivisors(const View& input, const PoolOptions& options, const View& output) {
    const Window& window = options.window;
    std::vector<double> divisors{1};
    for (std::size_t a = 0; a < window.axes.size(); ++a) {
        const WindowAxis& axis = window.axes[a];
        const std::int64_t low = options.countsPadding ? -axis.before : 0;
        const std::int64_t high = window.spatial(input)[a] + (options.countsPadding ? axis.after : 0);
        std::vector<double> nested;
        for (const double outer : divisors) {
            for (std::int64_t position = 0; position < window.spatial(output)[a]; ++position) {
                const auto [first, end] = tapsWithin(axis, position, low, high);
                nested.push_back(outer * double(end - first));
            }
        }
        divisors = std::move(nested);
    }
    return divisors;
}

/// Lists the input pixels under one window, in row-major order.
void pixelsUnder(const View& input, const Window& window, const View& output, std::int64_t pixel,
                 std::vector<std::int64_t>& pixels) {
    pixels.assign(1, 0);
    std::int64_t pitch = 1;
    for (int a = int(window.axes.size()) - 1; a >= 0; --a) {
        const WindowAxis& axis = window.axes[a];
        const std::int64_t position = pixel % window.spatial(output)[a];
        const auto [first, end] = tapsWithin(axis, position, 0, window.spatial(input)[a]);
        const std::int64_t inner = std::ssize(pixels);
        pixels.resize(inner * (end - first));
        for (std::int64_t tap = end - 1; tap >= first; --tap)
            for (std::int64_t i = 0; i < inner; ++i)
                pixels[(tap - first) * inner + i] =
                    pixels[i] + (position * axis.stride - axis.before + tap * axis.dilation) * pitch;
        pixel /= window.spatial(output)[a];
        pitch *= window.spatial(input)[a];
    }
}

std::int64_t columnMajorPixel(std::int64_t pixel, std::span<const std::int64_t> extents) {
    std::int64_t result = 0;
    for (int a = int(extents.size()) - 1; a >= 0; --a) {
        result = result * extents[a] + pixel % extents[a];
        pixel /= extents[a];
    }
    return result;
}

/// The first pixel that holds the maximum or a NaN; -1 if there are no pixels.
template <class T>
std::int64_t largestPixel(const T* plane, std::int64_t step, const std::vector<std::int64_t>& pixels) {
    std::int64_t best = -1;
    for (const std::int64_t pixel : pixels) {
        if (std::isnan(plane[pixel * step])) return pixel;
        if (best < 0 || plane[pixel * step] > plane[best * step]) best = pixel;
    }
    return best;
}

/// The first pixel that holds the max of those above `initial`; -1 if there is none.
template <class T>
std::int64_t largestPixelAbove(T initial, const T* plane, std::int64_t step, const std::vector<std::int64_t>& pixels) {
    std::int64_t best = -1;
    for (const std::int64_t pixel : pixels)
        if (plane[pixel * step] > (best < 0 ? initial : plane[best * step])) best = pixel;
    return best;
}

double poolTerm(const PoolOptions& options, double element) {
    if (options.kind != PoolKind::Lp) return element;
    return std::pow(options.keepsSigns ? element : std::abs(element), options.power);
}

double poolRoot(const PoolOptions& options, double sum) {
    if (options.kind != PoolKind::Lp) return sum;
    // pow() has no root of a negative number.
    return options.power == 3 ? std::cbrt(sum) : std::pow(sum, 1 / options.power);
}

/// Any window at all, one at a time. Averages are left as sums.
template <class T>
void poolEachWindow(const View& input, const PoolOptions& options, const Target& output, const Target& indices) {
    const Window& window = options.window;
    const std::int64_t step = window.channelsLast ? window.channels(input) : 1;
    const std::int64_t planes = input.extents[0] * window.channels(input);
    const std::int64_t inputPixels = window.pixels(input);
    const std::int64_t outputPixels = window.pixels(output);
    parallelFor(outputPixels, grainFor(planes * 16), [&](std::int64_t begin, std::int64_t end) {
        std::vector<std::int64_t> pixels;
        for (std::int64_t pixel = begin; pixel < end; ++pixel) {
            pixelsUnder(input, window, output, pixel, pixels);
            for (std::int64_t p = 0; p < planes; ++p) {
                const std::int64_t base = p / step * inputPixels * step + p % step;
                const std::int64_t at = (p / step * outputPixels + pixel) * step + p % step;
                const T* plane = input.as<T>() + base;
                if (options.kind == PoolKind::Max) {
                    const T initial = T(options.initialMax.value_or(-HUGE_VAL));
                    std::int64_t best = options.initialMax ? largestPixelAbove(initial, plane, step, pixels)
                                                           : largestPixel(plane, step, pixels);
                    output.as<T>()[at] = best < 0 ? initial : plane[best * step];
                    if (best >= 0 && options.columnMajorIndices) best = columnMajorPixel(best, window.spatial(input));
                    if (indices.present()) indices.as<std::int64_t>()[at] = best < 0 ? -1 : base + best * step;
                    continue;
                }
                double sum = 0;
                for (const std::int64_t from : pixels) sum += poolTerm(options, plane[from * step]);
                output.as<T>()[at] = T(poolRoot(options, sum));
            }
        }
    });
}

template <class T>
void divideByWindowSizes(const View& input, const PoolOptions& options, const Target& output) {
    const std::vector<double> exact = poolDivisors(input, options, output);
    std::vector<T> divisors(exact.size());
    std::ranges::transform(exact, divisors.begin(), [](double divisor) { return T(std::max(1.0, divisor)); });
    const std::int64_t step = options.window.channelsLast ? options.window.channels(input) : 1;
    for (T *to = output.as<T>(), *end = to + output.count(); to != end; to += divisors.size() * step) {
        if (step == 1)
            for (std::size_t i = 0; i < divisors.size(); ++i) to[i] /= divisors[i];
        else
            for (std::size_t i = 0; i < divisors.size(); ++i)
                for (std::int64_t c = 0; c < step; ++c) to[i * step + c] /= divisors[i];
    }
}

/// Whether padding the image and visiting every tap is cheap, and fills packets.
bool suitsPackets(const Window& window, const View& output) {
    double taps = 1;
    for (const WindowAxis& axis : window.axes) taps *= double(axis.size);
    return output.dtype == DType::Float32 && taps <= 1024 && (window.channelsLast || window.pixels(output) > 1);
}

/// The fast kernel keeps NaN and -inf. They are rare, so an output that has one is computed again.
void poolMaxima(const View& input, const PoolOptions& options, const Target& output) {
    windowMaxima(input, options.window, output);
    if (!options.initialMax) return;
    const auto initial = static_cast<float>(*options.initialMax);
    int below = 0;
    for (const float max : std::span(output.as<float>(), output.count())) below |= max >= initial ? 0 : 1;
    if (below != 0) poolEachWindow<float>(input, options, output, {});
}

}  // namespace

void pool(const View& input, const PoolOptions& options, const Target& output, const Target& indices) {
    if (output.count() == 0) return;
    if (options.kind == PoolKind::Lp || indices.present() || !suitsPackets(options.window, output))
        withReal(output, [&]<class T>(T) { poolEachWindow<T>(input, options, output, indices); });
    else if (options.kind == PoolKind::Max)
        poolMaxima(input, options, output);
    else
        windowSums(input, options.window, output);
    if (options.kind == PoolKind::Average)
        withReal(output, [&]<class T>(T) { divideByWindowSizes<T>(input, options, output); });
}

}  // namespace graphstep::kernels
