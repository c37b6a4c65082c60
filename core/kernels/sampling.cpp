#include "core/kernels/sampling.h"

#include "core/kernels/scratch.h"
#include "core/kernels/threads.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>
#include <vector>

namespace graphstep::kernels {
namespace {

/// The pixels of a plane that one sample blends, built an axis at a time.
class Blend {
public:
    void reset() { m_terms.assign(1, {0, 1}); }

    void addAxis(double position, std::int64_t extent, const GridOptions& options) {
        m_outer.swap(m_terms);
        m_terms.clear();
        if (std::isnan(position)) return m_terms.assign(1, {0, position});
        position = std::clamp(position, -1e15, 1e15);
        if (options.interpolation == Interpolation::Nearest) position = std::nearbyint(float(position));
        const double edge = options.alignCorners ? 0 : 0.5;
        // A cubic filter pads each of its taps instead.
        if (options.interpolation != Interpolation::Cubic && (position < -edge || position > double(extent - 1) + edge))
            position = padded(position, extent, options);
        const int radius = options.interpolation == Interpolation::Cubic ? 2 : 1;
        // Taps that padding takes to one pixel are joined, or the terms would multiply with each axis of size 1.
        std::array<std::pair<std::int64_t, double>, 4> taps;
        auto* end = taps.begin();
        for (int step = 1 - radius; step <= radius; ++step) {
            const double at = std::floor(position) + step;
            const double weight = filterWeight({options.interpolation}, at - position);
            const auto pixel = std::int64_t(padded(at, extent, options));
            if (weight == 0 || pixel < 0 || pixel >= extent) continue;
            auto* same = std::find_if(taps.begin(), end, [&](const auto& tap) { return tap.first == pixel; });
            if (same == end) *end++ = {pixel, 0};
            same->second += weight;
        }
        for (const auto& [pixel, weight] : std::span(taps.begin(), end))
            for (const auto& [offset, share] : m_outer) m_terms.emplace_back(offset * extent + pixel, share * weight);
    }

    double of(const double* plane) const {
        double sum = 0;
        for (const auto& [offset, weight] : m_terms) sum += weight * plane[offset];
        return sum;
    }

private:
    static double padded(double position, std::int64_t extent, const GridOptions& options) {
        if (options.padding == GridPadding::Zeros) return position;
        if (options.padding == GridPadding::Border || extent == 1) return std::clamp(position, 0.0, double(extent - 1));
        const double edge = options.alignCorners ? 0 : 0.5;
        const double length = double(extent - 1) + 2 * edge;
        return length - std::abs(std::fmod(std::abs(position + edge), 2 * length) - length) - edge;
    }

    std::vector<std::pair<std::int64_t, double>> m_terms;
    std::vector<std::pair<std::int64_t, double>> m_outer;
};

/// A box's side, cut into bins.
struct RegionSide {
    double start = 0;
    double bin = 0;
    std::int64_t samples = 0;
    std::int64_t extent = 0;

    RegionSide(double from, double to, std::int64_t bins, std::int64_t pixels, const RegionOptions& options)
        : extent(pixels) {
        const auto scaled = [&](double position) { return double(float(position * options.scale)); };
        double length = scaled(to) - scaled(from);
        start = scaled(from) - (options.halfPixel ? 0.5 : 0);
        if (options.pooling == RegionPooling::WholePixelMax) {
            start = std::round(scaled(from));
            length = std::round(scaled(to)) - start + 1;
        }
        bin = float((options.halfPixel ? length : std::max(length, 1.0)) / double(bins));
        samples = options.samples > 0 ? options.samples : std::max<std::int64_t>(0, std::ceil(bin));
    }

    /// The two pixels around a sample with their weights. Nothing far outside the image, where a sample is zero.
    std::optional<std::array<std::pair<std::int64_t, double>, 2>> around(std::int64_t index,
                                                                         std::int64_t sample) const {
        const double position = start + bin * (double(index) + (double(sample) + 0.5) / double(samples));
        if (position < -1 || position > double(extent)) return std::nullopt;
        const double inside = std::clamp(position, 0.0, double(extent - 1));
        const auto low = std::int64_t(inside);
        return {{{{low, 1 - (inside - double(low))}, {std::min(low + 1, extent - 1), inside - double(low)}}}};
    }

    std::pair<std::int64_t, std::int64_t> wholePixels(std::int64_t index) const {
        const auto bounded = [&](double offset) {
            return std::int64_t(std::clamp(start + offset, 0.0, double(extent)));
        };
        return {bounded(std::floor(float(double(index) * bin))), bounded(std::ceil(float(double(index + 1) * bin)))};
    }
};

double poolBin(const double* plane, const RegionSide& down, const RegionSide& across, std::int64_t row,
               std::int64_t column, RegionPooling pooling) {
    double largest = -HUGE_VAL;
    if (pooling == RegionPooling::WholePixelMax) {
        const auto [top, bottom] = down.wholePixels(row);
        const auto [left, right] = across.wholePixels(column);
        for (std::int64_t y = top; y < bottom; ++y)
            for (std::int64_t x = left; x < right; ++x) largest = std::max(largest, plane[y * across.extent + x]);
        return top < bottom && left < right ? largest : 0;
    }
    double sum = 0;
    for (std::int64_t line = 0; line < down.samples; ++line) {
        const auto rows = down.around(row, line);
        if (!rows) largest = std::max(largest, 0.0);
        for (std::int64_t sample = 0; rows && sample < across.samples; ++sample) {
            const auto columns = across.around(column, sample);
            if (!columns) largest = std::max(largest, 0.0);
            for (int corner = 0; columns && corner < 4; ++corner) {
                const auto [y, rowWeight] = (*rows)[corner / 2];
                const auto [x, columnWeight] = (*columns)[corner % 2];
                const double term = rowWeight * columnWeight * plane[y * across.extent + x];
                sum += term;
                largest = std::max(largest, term);
            }
        }
    }
    if (down.samples * across.samples == 0) return 0;
    return pooling == RegionPooling::AlignedMax ? largest : sum / double(down.samples * across.samples);
}

}  // namespace

void sampleGrid(const View& input, const View& grid, const GridOptions& options, const Target& output) {
    if (output.count() == 0) return;
    const int axes = input.rank() - 2;
    const std::int64_t channels = input.extents[1];
    const std::int64_t inputPixels = input.count() / input.extents[0] / channels;
    const std::int64_t pixels = output.count() / input.extents[0] / channels;
    parallelFor(input.extents[0] * pixels, grainFor(channels * 8 + 64), [&](std::int64_t begin, std::int64_t end) {
        Blend blend;
        for (std::int64_t point = begin; point < end; ++point) {
            blend.reset();
            for (int a = 0; a < axes; ++a) {
                const double fraction = (grid.as<double>()[point * axes + axes - 1 - a] + 1) / 2;
                const std::int64_t extent = input.extents[2 + a];
                blend.addAxis(options.alignCorners ? fraction * double(extent - 1) : fraction * double(extent) - 0.5,
                              extent, options);
            }
            for (std::int64_t plane = point / pixels * channels, c = 0; c < channels; ++c, ++plane)
                output.as<double>()[plane * pixels + point % pixels] =
                    blend.of(input.as<double>() + plane * inputPixels);
        }
    });
}

void affineGrid(const View& matrices, bool alignCorners, const Target& grid) {
    const int axes = grid.rank() - 2;
    for (std::int64_t i = 0, count = grid.count(); i < count; ++i) {
        const double* row = matrices.as<double>() + (i / (count / grid.extents[0]) * axes + i % axes) * (axes + 1);
        double sum = row[axes];
        std::int64_t pixel = i / axes;
        for (int a = 0; a < axes; ++a) {
            const std::int64_t extent = grid.extents[axes - a];
            const double at = double(pixel % extent);
            const double fraction = alignCorners ? at / std::max(1.0, double(extent - 1)) : (at + 0.5) / double(extent);
            sum += row[a] * (2 * fraction - 1);
            pixel /= extent;
        }
        grid.as<double>()[i] = sum;
    }
}

void poolRegions(const View& input, const View& boxes, std::span<const std::int64_t> images,
                 const RegionOptions& options, const Target& output) {
    if (output.count() == 0) return;
    const std::int64_t channels = input.extents[1];
    const std::int64_t rows = output.extents[2];
    const std::int64_t columns = output.extents[3];
    parallelFor(std::ssize(images) * channels, grainFor(rows * columns * 64),
                [&](std::int64_t begin, std::int64_t end) {
                    for (std::int64_t i = begin; i < end; ++i) {
                        const double* box = boxes.as<double>() + i / channels * 4;
                        const RegionSide down(box[1], box[3], rows, input.extents[2], options);
                        const RegionSide across(box[0], box[2], columns, input.extents[3], options);
                        const double* plane = input.as<double>() + (images[i / channels] * channels + i % channels) *
                                                                       down.extent * across.extent;
                        for (std::int64_t bin = 0; bin < rows * columns; ++bin)
                            output.as<double>()[i * rows * columns + bin] =
                                poolBin(plane, down, across, bin / columns, bin % columns, options.pooling);
                    }
                });
}

void deformedPatches(const View& input, const View& offsets, const View& mask, std::span<const WindowAxis> axes,
                     const Target& patches) {
    if (patches.count() == 0) return;
    const std::int64_t rank = std::ssize(axes);
    const std::int64_t taps = patches.extents[2];
    const std::int64_t pixels = patches.extents[3];
    const std::int64_t groups = offsets.extents[1] / taps / rank;
    const std::int64_t channels = input.extents[1] / groups;
    const std::int64_t inputPixels = input.count() / input.extents[0] / input.extents[1];
    parallelFor(input.extents[0] * groups * taps, 1, [&](std::int64_t begin, std::int64_t end) {
        Blend blend;
        for (std::int64_t sample = begin * pixels; sample < end * pixels; ++sample) {
            const std::int64_t task = sample / pixels;
            const std::int64_t pixel = sample % pixels;
            std::int64_t tapPitch = taps;
            std::int64_t pixelPitch = pixels;
            blend.reset();
            for (int a = 0; a < rank; ++a) {
                tapPitch /= axes[a].size;
                pixelPitch /= offsets.extents[2 + a];
                const std::int64_t regular = pixel / pixelPitch % offsets.extents[2 + a] * axes[a].stride +
                                             task / tapPitch % axes[a].size * axes[a].dilation - axes[a].before;
                blend.addAxis(double(regular) + offsets.as<double>()[(task * rank + a) * pixels + pixel],
                              input.extents[2 + a], {});
            }
            const double weight = mask.present() ? mask.as<double>()[sample] : 1;
            for (std::int64_t plane = task / taps * channels, c = 0; c < channels; ++c, ++plane)
                patches.as<double>()[(plane * taps + task % taps) * pixels + pixel] =
                    weight * blend.of(input.as<double>() + plane * inputPixels);
        }
    });
}

}  // namespace graphstep::kernels
