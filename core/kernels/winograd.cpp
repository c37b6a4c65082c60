// Larger tiles would multiply less, but round worse and let an output depend on pixels outside its window.

#include "core/kernels/winograd.h"

#include "core/kernels/chunks.h"
#include "core/kernels/gemm.h"
#include "core/kernels/packet.h"
#include "core/kernels/patches.h"
#include "core/kernels/scratch.h"
#include "core/kernels/threads.h"

#include <array>
#include <atomic>

namespace graphstep::kernels {
namespace {

/// A transformed filter or tile has 4×4 points, and each point has a matrix product of its own.
constexpr int points = 16;
constexpr int tilesAtOnce = 64;
constexpr int mostFiltersAtOnce = 24;
constexpr int tileLanes = lanesOf<float>;

/// Turns each three neighbours into four values, which go `stride` apart.
void transformTriples(const float* __restrict from, std::int64_t count, float* __restrict to, std::int64_t stride) {
    GRAPHSTEP_INDEPENDENT_ITERATIONS
    for (std::int64_t i = 0; i < count; ++i) {
        const float first = from[3 * i], middle = from[3 * i + 1], last = from[3 * i + 2];
        to[i] = first;
        to[stride + i] = (first + last + middle) * 0.5F;
        to[2 * stride + i] = (first + last - middle) * 0.5F;
        to[3 * stride + i] = last;
    }
}

using FourPackets = std::array<Packet<float>, 4>;

[[gnu::always_inline]] inline FourPackets transformPixels(Packet<float> a, Packet<float> b, Packet<float> c,
                                                          Packet<float> d) {
    return {simd::psub(a, c), simd::padd(b, c), simd::psub(c, b), simd::psub(b, d)};
}

/// Keeps the sixteen matrices of a block off each other's cache sets.
std::int64_t staggered(std::int64_t count) {
    return (dividedUp(count, 16) | 1) * 16;
}

/// A size that gives each thread as many blocks.
std::int64_t evenFilterBlock(std::int64_t filters) {
    const std::int64_t threads = threadCount();
    return std::max<std::int64_t>(6, dividedUp(filters, dividedUp(filters, mostFiltersAtOnce * threads) * threads));
}

class WinogradConvolver {
public:
    WinogradConvolver(const View& input, const View& weights, const ConvolutionOptions& options, const Target& output)
        : m_input(input), m_weights(weights), m_options(options), m_output(output) {}

    bool run() {
        const std::int64_t tileBlocks = dividedUp(m_tiles, tilesAtOnce);
        const std::int64_t filterBlocks = dividedUp(m_filters, m_blockFilters);
        const std::int64_t filterBlock = points * m_filterStride;
        const std::int64_t tileBlock = points * m_tileStride;
        const Scratch<float> shared(m_sharesFilters ? filterBlocks * filterBlock : tileBlocks * tileBlock);
        if (m_sharesFilters)
            forEach(filterBlocks, [&](std::int64_t f) { transformFilters(f, shared.data() + f * filterBlock); });
        for (std::int64_t image = 0; image < m_input.extents[0] && m_finite; ++image) {
            spread(image);
            if (!m_sharesFilters)
                forEach(tileBlocks, [&](std::int64_t t) { transformTiles(t, shared.data() + t * tileBlock); });
            forEach(m_sharesFilters ? tileBlocks : filterBlocks, [&](std::int64_t block) {
                const Scratch<float> own(m_sharesFilters ? tileBlock : filterBlock);
                m_sharesFilters ? transformTiles(block, own.data()) : transformFilters(block, own.data());
                for (std::int64_t f = 0; m_sharesFilters && f < filterBlocks; ++f)
                    produce(image, f, shared.data() + f * filterBlock, block, own.data());
                for (std::int64_t t = 0; !m_sharesFilters && t < tileBlocks; ++t)
                    produce(image, block, own.data(), t, shared.data() + t * tileBlock,
                            weightsOf(t == 0 ? block + 1 : filterBlocks));
            });
        }
        return m_finite;
    }

private:
    static void forEach(std::int64_t count, const std::function<void(std::int64_t)>& body) {
        parallelFor(count, 1, [&](std::int64_t begin, std::int64_t end) {
            for (std::int64_t i = begin; i < end; ++i) body(i);
        });
    }

    void spread(std::int64_t image) const {
        const std::int64_t pixels = m_options.window.pixels(m_input);
        parallelFor(m_channels, grainFor(m_patches.slotCount), [&](std::int64_t begin, std::int64_t end) {
            std::fill(m_slots.data() + begin * m_patches.slotCount, m_slots.data() + end * m_patches.slotCount, 0.0F);
            for (std::int64_t c = begin; c < end; ++c)
                m_patches.spread(m_input.as<float>() + (image * m_channels + c) * pixels, 1,
                                 m_slots.data() + c * m_patches.slotCount);
        });
        std::fill_n(m_slots.data() + m_channels * m_patches.slotCount, tileLanes, 0.0F);
    }

    /// Empty past the last block.
    std::span<const float> weightsOf(std::int64_t block) const {
        const auto start = [&](std::int64_t i) {
            return m_weights.as<float>() + std::min(m_filters, i * m_blockFilters) * m_channels * 9;
        };
        return {start(block), start(block + 1)};
    }

    /// Writes, for each point, a matrix of filters by channels. Points are numbered column by column.
    void transformFilters(std::int64_t block, float* to) const {
        constexpr std::int64_t step = 128;
        const std::span<const float> weights = weightsOf(block);
        const std::int64_t count = std::ssize(weights) / 9;
        std::array<float, 4 * 3 * step> columns;
        for (std::int64_t i = 0; i < count; i += step) {
            const std::int64_t kernels = std::min(step, count - i);
            transformTriples(&weights[9 * i], 3 * kernels, columns.data(), 3 * step);
            for (int x = 0; x < 4; ++x)
                transformTriples(&columns[x * 3 * step], kernels, to + 4 * x * m_filterStride + i, m_filterStride);
        }
    }

    /// Writes, for each point, a packed matrix of channels by tiles.
    void transformTiles(std::int64_t block, float* to) const {
        const std::int64_t first = block * tilesAtOnce;
        const std::int64_t count = std::min<std::int64_t>(tilesAtOnce, m_tiles - first);
        const std::int64_t stride = m_tileStride;
        std::array<std::int64_t, points> taps{};
        std::ranges::copy(m_patches.taps, taps.begin());
        for (std::int64_t n = 0; n < count; n += m_panelWidth, to += packedWholeCount(m_channels, 1)) {
            // A whole packet is stored for each run of tiles. The next run or channel overwrites what spills.
            std::array<std::pair<std::int64_t, std::int64_t>, gatherSlack> runs;
            int runCount = 0;
            for (std::int64_t i = 0; i < std::min(m_panelWidth, count - n);) {
                runs[runCount++] = {m_patches.slotOf(first + n + i), i};
                i += std::min<std::int64_t>(tileLanes, m_patches.width - (first + n + i) % m_patches.width);
            }
            for (std::int64_t c = 0; c < m_channels; ++c)
                for (const auto& [slot, column] : std::span(runs).first(runCount)) {
                    const float* from = m_slots.data() + c * m_patches.slotCount + slot;
                    std::array<FourPackets, 4> rows;
#pragma GCC unroll 4
                    for (int y = 0; y < 4; ++y)
                        rows[y] =
                            transformPixels(loadPacket(from + taps[4 * y]), loadPacket(from + taps[4 * y + 1]),
                                            loadPacket(from + taps[4 * y + 2]), loadPacket(from + taps[4 * y + 3]));
#pragma GCC unroll 4
                    for (int x = 0; x < 4; ++x) {
                        const FourPackets values = transformPixels(rows[0][x], rows[1][x], rows[2][x], rows[3][x]);
#pragma GCC unroll 4
                        for (int y = 0; y < 4; ++y)
                            simd::pstoreu(to + (4 * x + y) * stride + c * m_panelWidth + column, values[y]);
                    }
                }
        }
    }

    void produce(std::int64_t image, std::int64_t filterBlock, const float* filters, std::int64_t tileBlock,
                 const float* tiles, std::span<const float> upcoming = {}) {
        const std::int64_t firstFilter = filterBlock * m_blockFilters, firstTile = tileBlock * tilesAtOnce;
        const std::int64_t rows = std::min(m_blockFilters, m_filters - firstFilter);
        const std::int64_t count = std::min<std::int64_t>(tilesAtOnce, m_tiles - firstTile);
        thread_local const Scratch<float> sums(points * sumStride);
        // Spare columns cost less than a ragged edge, unless there is only one.
        const std::int64_t columns = count % tileLanes == 1 ? count : dividedUp(count, tileLanes) * tileLanes;
        const std::size_t share = upcoming.size() / points;
        for (int point = 0; point < points; ++point)
            multiplyCached({rows, columns, m_channels},
                           {.left = {filters + point * m_filterStride, m_channels},
                            .packed = tiles + point * m_tileStride,
                            .result = sums.data() + point * sumStride,
                            .resultStride = tilesAtOnce},
                           upcoming.subspan(point * share, share));
        for (std::int64_t f = 0; f < rows; ++f)
            storeTiles(sums.data() + f * tilesAtOnce, image, firstFilter + f, firstTile, count);
    }

    void storeTiles(const float* __restrict sums, std::int64_t image, std::int64_t filter, std::int64_t first,
                    std::int64_t count) {
        const float bias = m_options.bias.present() ? m_options.bias.as<float>()[filter] : 0;
        std::array<std::array<float, 2 * tilesAtOnce>, 2> lines;
        int notFinite = 0;
        for (std::int64_t i = 0; i < count; ++i) {
            std::array<float, 4> top, bottom;
#pragma GCC unroll 4
            for (int x = 0; x < 4; ++x) {
                const float* column = sums + 4 * x * sumStride + i;
                top[x] = column[0] + column[sumStride] + column[2 * sumStride];
                bottom[x] = column[sumStride] - column[2 * sumStride] - column[3 * sumStride];
            }
            const float a = top[0] + top[1] + top[2] + bias, b = top[1] - top[2] - top[3] + bias;
            const float c = bottom[0] + bottom[1] + bottom[2] + bias, d = bottom[1] - bottom[2] - bottom[3] + bias;
            lines[0][2 * i] = a, lines[0][2 * i + 1] = b, lines[1][2 * i] = c, lines[1][2 * i + 1] = d;
            notFinite |= int(!(std::abs(a + b + c + d) <= std::numeric_limits<float>::max()));
        }
        if (notFinite) m_finite = false;

        const std::int64_t height = m_output.extents[2], width = m_output.extents[3];
        const float low = float(m_options.clamp.low), high = float(m_options.clamp.high);
        std::int64_t y = first / m_patches.width * 2, x = first % m_patches.width * 2;
        for (std::int64_t i = 0; i < 2 * count; i += 2 * m_patches.width - x, x = 0, y += 2)
            for (int line = 0; line < 2 && y + line < height; ++line) {
                const std::int64_t at = ((image * m_filters + filter) * height + y + line) * width + x;
                const std::int64_t length = std::min(2 * count - i, width - x);
                const float* __restrict from = &lines[line][i];
                const float* __restrict addend =
                    m_options.addend.present() ? m_options.addend.as<float>() + at : nullptr;
                float* __restrict to = m_output.as<float>() + at;
                if (addend)
                    for (std::int64_t k = 0; k < length; ++k)
                        to[k] = std::min(std::max(from[k] + addend[k], low), high);
                else
                    for (std::int64_t k = 0; k < length; ++k) to[k] = std::min(std::max(from[k], low), high);
            }
    }

    static constexpr std::int64_t sumStride = mostFiltersAtOnce * tilesAtOnce + 16;

    /// Tiles are 4×4 pixels, and start at every other one.
    Patches tilesOfInput() const {
        std::array<WindowAxis, 2> axes;
        for (int a = 0; a < 2; ++a) axes[a] = {.size = 4, .stride = 2, .before = m_options.window.axes[a].before};
        const std::array<std::int64_t, 4> grid{1, 1, dividedUp(m_output.extents[2], 2),
                                               dividedUp(m_output.extents[3], 2)};
        return {{axes}, m_input, {DType::Float32, grid}};
    }

    const View& m_input;
    const View& m_weights;
    const ConvolutionOptions& m_options;
    const Target& m_output;
    const std::int64_t m_channels = m_input.extents[1];
    const std::int64_t m_filters = m_output.extents[1];
    const Patches m_patches = tilesOfInput();
    const std::int64_t m_tiles = std::ssize(m_patches.rows) * m_patches.width;
    /// The smaller side is transformed whole and shared. The other is transformed block by block, in the cache.
    const bool m_sharesFilters =
        m_filters <= m_tiles && dividedUp(m_tiles, tilesAtOnce) >= 3 * std::int64_t(threadCount());
    const std::int64_t m_blockFilters = m_sharesFilters ? mostFiltersAtOnce : evenFilterBlock(m_filters);
    const std::int64_t m_panelWidth = 2 * std::int64_t(tileLanes);
    const std::int64_t m_filterStride = staggered(m_blockFilters * m_channels);
    const std::int64_t m_tileStride =
        staggered(packedWholeCount(m_channels, std::min<std::int64_t>(tilesAtOnce, m_tiles)));
    const Scratch<float> m_slots{m_channels * m_patches.slotCount + tileLanes};
    std::atomic<bool> m_finite = true;
};

}  // namespace

bool convolveByWinograd(const View& input, const View& weights, const ConvolutionOptions& options,
                        const Target& output) {
    const Window& window = options.window;
    const auto isPlain = [](const WindowAxis& axis) {
        return axis.size == 3 && axis.stride == 1 && axis.dilation == 1;
    };
    const bool gains = output.dtype == DType::Float32 && !window.channelsLast && options.groups == 1 &&
                       window.axes.size() == 2 && std::ranges::all_of(window.axes, isPlain) &&
                       std::min(window.channels(input), window.channels(output)) >= 16 &&
                       std::ranges::min(window.spatial(output)) >= 10;
    return gains && WinogradConvolver(input, weights, options, output).run();
}

}  // namespace graphstep::kernels
