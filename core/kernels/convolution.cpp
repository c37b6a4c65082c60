#include "core/kernels/convolution.h"

#include "core/kernels/depthwise.h"
#include "core/kernels/gemm.h"
#include "core/kernels/patches.h"
#include "core/kernels/scratch.h"
#include "core/kernels/threads.h"
#include "core/kernels/winograd.h"

namespace graphstep::kernels {
namespace {

template <class T>
struct Convolver {
    const View& input;
    const View& weights;
    const ConvolutionOptions& options;
    const Target& output;

    const Window& window = options.window;
    const std::int64_t images = input.extents[0];
    const std::int64_t groups = options.groups;
    const std::int64_t channels = window.channels(input);
    const std::int64_t filters = window.channels(output);
    const std::int64_t groupChannels = channels / groups;
    const std::int64_t groupFilters = filters / groups;
    const std::int64_t inputPixels = window.pixels(input);
    const std::int64_t pixels = window.pixels(output);
    const std::int64_t depth = weights.count() / filters;

    bool isPointwise() const {
        return std::ranges::all_of(
                   window.axes,
                   [](const WindowAxis& axis) { return axis.size == 1 && axis.stride == 1 && axis.before == 0; }) &&
               std::ranges::equal(window.spatial(input), window.spatial(output));
    }

    const T* biasOf(std::int64_t group) const {
        return options.bias.present() ? options.bias.as<T>() + group * groupFilters : nullptr;
    }

    const T* addendAt(std::int64_t offset) const {
        return options.addend.present() ? options.addend.as<T>() + offset : nullptr;
    }

    /// Filters times patches, for one group of one image.
    Product<T> planarProduct(std::int64_t image, std::int64_t group, const T* planes, GatherOffsets gather) const {
        return {.left = {weights.as<T>() + group * groupFilters * depth, depth},
                .right = {planes, pixels},
                .gather = gather,
                .result = output.as<T>() + (image * groups + group) * groupFilters * pixels,
                .resultStride = pixels,
                .rowBias = biasOf(group),
                .addend = addendAt((image * groups + group) * groupFilters * pixels),
                .clamp = options.clamp};
    }

    /// Patches times filters, for one group from a pixel on, counted through the batch.
    Product<T> interleavedProduct(std::int64_t pixel, std::int64_t group, const MatrixRef<T>& patches) const {
        return {.left = patches,
                .right = {weights.as<T>() + group * groupFilters * depth, 1, depth},
                .result = output.as<T>() + pixel * filters + group * groupFilters,
                .resultStride = filters,
                .columnBias = biasOf(group),
                .addend = addendAt(pixel * filters + group * groupFilters),
                .clamp = options.clamp};
    }

    void pointwise() const {
        if (window.channelsLast)
            return multiplyAll<T>({images * pixels, groupFilters, depth}, groups, [&](std::int64_t group) {
                return interleavedProduct(0, group, {input.as<T>() + group * depth, channels});
            });
        multiplyAll<T>({groupFilters, pixels, depth}, images * groups, [&](std::int64_t i) {
            return planarProduct(i / groups, i % groups, input.as<T>() + i * depth * pixels, {});
        });
    }

    void channelsFirst(const Patches& patches) const {
        std::vector<std::int64_t> depthOffsets;
        depthOffsets.reserve(depth);
        for (std::int64_t c = 0; c < groupChannels; ++c)
            for (const std::int64_t tap : patches.taps) depthOffsets.push_back(c * patches.slotCount + tap);
        std::vector<std::int64_t> columnOffsets;
        columnOffsets.reserve(pixels);
        for (const std::int64_t row : patches.rows)
            for (std::int64_t x = 0; x < patches.width; ++x) columnOffsets.push_back(row + x);

        const Scratch<T> slots(channels * patches.slotCount + gatherSlack);
        std::fill_n(slots.data() + channels * patches.slotCount, gatherSlack, T{});
        for (std::int64_t image = 0; image < images; ++image) {
            parallelFor(channels, grainFor(patches.slotCount), [&](std::int64_t begin, std::int64_t end) {
                for (std::int64_t c = begin; c < end; ++c) {
                    T* plane = slots.data() + c * patches.slotCount;
                    if (image == 0 && patches.hasPadding()) std::fill_n(plane, patches.slotCount, T{});
                    patches.spread(input.as<T>() + (image * channels + c) * inputPixels, 1, plane);
                }
            });
            multiplyAll<T>({groupFilters, pixels, depth}, groups, [&](std::int64_t group) {
                return planarProduct(image, group, slots.data() + group * groupChannels * patches.slotCount,
                                     {depthOffsets.data(), columnOffsets.data()});
            });
        }
    }

    void channelsLast(const Patches& patches) const {
        // Each tile packs the filters again, so it is tall enough to make that cheap.
        const std::int64_t tile = dividedUp(pixels, dividedUp(pixels, 192));
        const std::int64_t tasks = dividedUp(pixels, tile) * groups;
        std::vector<T> slots(patches.slotCount * channels);
        for (std::int64_t image = 0; image < images; ++image) {
            patches.spread(input.as<T>() + image * inputPixels * channels, channels, slots.data());
            parallelFor(tasks, grainFor(tile * depth), [&](std::int64_t begin, std::int64_t end) {
                const Scratch<T> rows(tile * depth);
                for (std::int64_t task = begin; task < end; ++task) {
                    const std::int64_t group = task % groups;
                    const std::int64_t first = task / groups * tile;
                    const std::int64_t count = std::min(tile, pixels - first);
                    T* to = rows.data();
                    for (std::int64_t pixel = first; pixel < first + count; ++pixel) {
                        const T* from = slots.data() + patches.slotOf(pixel) * channels + group * groupChannels;
                        for (const std::int64_t tap : patches.taps)
                            to = std::copy_n(from + tap * channels, groupChannels, to);
                    }
                    multiply({count, groupFilters, depth},
                             interleavedProduct(image * pixels + first, group, {rows.data(), depth}));
                }
            });
        }
    }

    void depthwise() const {
        const T* addend = addendAt(0);
        convolveDepthwise(input, weights.as<T>(), biasOf(0), window, addend ? Clamp{} : options.clamp, output);
        const T low = T(options.clamp.low), high = T(options.clamp.high);
        T* result = output.as<T>();
        for (std::int64_t i = 0, count = addend ? output.count() : 0; i < count; ++i)
            result[i] = std::min(std::max(result[i] + addend[i], low), high);
    }

    void forward() const {
        if (depth == 0) return onlyBias();
        if constexpr (std::is_same_v<T, float>)
            if (groupChannels == 1 && groupFilters == 1) return depthwise();
        if (isPointwise()) return pointwise();
        if (convolveByWinograd(input, weights, options, output)) return;
        const Patches patches(window, input, output);
        window.channelsLast ? channelsLast(patches) : channelsFirst(patches);
    }

    void onlyBias() const {
        for (std::int64_t i = 0, count = output.count(); i < count; ++i) {
            const T bias = biasOf(0) ? biasOf(0)[(window.channelsLast ? i : i / pixels) % filters] : T{};
            const T sum = addendAt(i) ? bias + *addendAt(i) : bias;
            output.as<T>()[i] = std::min(std::max(sum, T(options.clamp.low)), T(options.clamp.high));
        }
    }

    /// Adds what one tap makes of every input pixel to an output plane.
    void scatterTap(std::int64_t tap, const T* from, T* plane) const {
        const int last = int(window.axes.size()) - 1;
        const std::int64_t width = window.spatial(input)[last];
        const std::int64_t outputWidth = window.spatial(output)[last];
        const WindowAxis& along = window.axes[last];
        const std::int64_t shift = tap % along.size * along.dilation - along.before;
        const std::int64_t begin = shift < 0 ? dividedUp(-shift, along.stride) : 0;
        const std::int64_t end =
            std::min(width, dividedUp(std::max<std::int64_t>(0, outputWidth - shift), along.stride));
        for (std::int64_t row = 0; row < inputPixels / width; ++row, from += width) {
            std::int64_t offset = shift;
            bool inside = true;
            std::int64_t position = row, taps = tap / along.size, pitch = outputWidth;
            for (int a = last - 1; a >= 0 && inside; --a) {
                const WindowAxis& axis = window.axes[a];
                const std::int64_t at =
                    position % window.spatial(input)[a] * axis.stride + taps % axis.size * axis.dilation - axis.before;
                inside = at >= 0 && at < window.spatial(output)[a];
                if (inside) offset += at * pitch;
                position /= window.spatial(input)[a];
                taps /= axis.size;
                pitch *= window.spatial(output)[a];
            }
            for (std::int64_t x = begin; inside && x < end; ++x) plane[offset + x * along.stride] += from[x];
        }
    }

    void transposed() const {
        if (input.count() == 0 || weights.count() == 0) return onlyBias();
        const std::int64_t taps = weights.count() / channels / groupFilters;
        const std::int64_t chunk = std::min(groupFilters, dividedUp(48, taps));
        const std::int64_t chunks = dividedUp(groupFilters, chunk);
        parallelFor(
            images * groups * chunks, grainFor(chunk * taps * inputPixels), [&](std::int64_t begin, std::int64_t end) {
                const Scratch<T> columns(chunk * taps * inputPixels);
                for (std::int64_t task = begin; task < end; ++task) {
                    const std::int64_t part = task / chunks;
                    const std::int64_t group = part % groups;
                    const std::int64_t first = task % chunks * chunk;
                    const std::int64_t count = std::min(chunk, groupFilters - first);
                    const T* filter = weights.as<T>() + (group * groupChannels * groupFilters + first) * taps;
                    multiply<T>({count * taps, inputPixels, groupChannels},
                                {.left = {filter, 1, groupFilters * taps},
                                 .right = {input.as<T>() + part * groupChannels * inputPixels, inputPixels},
                                 .result = columns.data(),
                                 .resultStride = inputPixels});
                    for (std::int64_t f = 0; f < count; ++f) {
                        const std::span<T> plane(output.as<T>() + (part * groupFilters + first + f) * pixels, pixels);
                        std::ranges::fill(plane, biasOf(group) ? biasOf(group)[first + f] : T{});
                        for (std::int64_t tap = 0; tap < taps; ++tap)
                            scatterTap(tap, columns.data() + (f * taps + tap) * inputPixels, plane.data());
                        for (T& value : plane)
                            value = std::min(std::max(value, T(options.clamp.low)), T(options.clamp.high));
                    }
                }
            });
    }
};

}  // namespace

void convolve(const View& input, const View& weights, const ConvolutionOptions& options, const Target& output) {
    if (output.count() == 0) return;
    withReal(output, [&]<class T>(T) { Convolver<T>{input, weights, options, output}.forward(); });
}

void convolveTransposed(const View& input, const View& weights, const ConvolutionOptions& options,
                        const Target& output) {
    if (output.count() == 0) return;
    withReal(output, [&]<class T>(T) { Convolver<T>{input, weights, options, output}.transposed(); });
}

}  // namespace graphstep::kernels
