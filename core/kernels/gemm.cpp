// Eigen's own product packs both operands and cannot gather patches or fuse a bias. This one, on Eigen's packets, reads
// the left operand in place and packs the right one, a cache-sized block at a time, into panels two packets wide.

#include "core/kernels/gemm.h"

#include "core/kernels/packet.h"
#include "core/kernels/scratch.h"
#include "core/kernels/threads.h"

#include <array>

namespace graphstep::kernels {
namespace {

/// Six rows of two packets, two operands and a broadcast fill sixteen registers.
constexpr int tileRows = 6;
/// AVX-512 has twice as many, which hold two panels.
constexpr bool takesTwoPanels = lanesOf<float> == 16;
template <class T>
constexpr int panelWidth = 2 * lanesOf<T>;
static_assert(panelWidth<float> <= gatherSlack, "Gathering reads a whole panel row");
/// A packed block stays in the second-level cache.
constexpr std::int64_t packedElements = 48 * 1024;
constexpr std::int64_t deepestBlock = 384;
constexpr std::int64_t widestBlock = 512;
/// With fewer rows, fetching the right operand from memory takes as long as using it. Blocks are then shallow and wide,
/// so that they are read in long runs.
constexpr std::int64_t fewRows = 64;

struct IndexRange {
    std::int64_t first = 0;
    std::int64_t count = 0;
    std::int64_t end() const { return first + count; }
};

/// Rows of a packed panel. The spare one takes what gathering spills, and keeps panels off each other's cache sets.
std::int64_t panelRows(IndexRange depth) {
    return (depth.count + 1) | 1;
}

template <class T>
[[gnu::always_inline]] inline void copyPanelRow(const T* from, T* to) {
    simd::pstoreu(to, loadPacket(from));
    simd::pstoreu(to + lanesOf<T>, loadPacket(from + lanesOf<T>));
}

template <class T>
void packRowMajor(const MatrixRef<T>& right, IndexRange depth, IndexRange columns, T* packed) {
    constexpr int width = panelWidth<T>;
    const std::int64_t whole = columns.count / width * width;
    for (std::int64_t k = 0; k < depth.count; ++k) {
        const T* from = right.data + (depth.first + k) * right.rowStride + columns.first;
        const T* ahead = k + 4 < depth.count ? from + 4 * right.rowStride : from;
        T* to = packed + k * width;
        for (std::int64_t n = 0; n < whole; n += width, to += panelRows(depth) * width) {
            __builtin_prefetch(ahead + n);
            copyPanelRow(from + n, to);
        }
        if (whole == columns.count) continue;
        for (int n = 0; n < width; ++n) to[n] = whole + n < columns.count ? from[whole + n] : T{};
    }
}

template <class T>
void packColumnMajor(const MatrixRef<T>& right, IndexRange depth, IndexRange columns, T* packed) {
    constexpr int lanes = lanesOf<T>;
    constexpr int width = panelWidth<T>;
    for (std::int64_t n = 0; n < columns.count; n += lanes) {
        const T* from = right.data + (columns.first + n) * right.columnStride + depth.first;
        T* to = packed + n / width * panelRows(depth) * width + n % width;
        const std::int64_t filled = std::min<std::int64_t>(lanes, columns.count - n);
        std::int64_t k = 0;
        for (; filled == lanes && k + lanes <= depth.count; k += lanes) {
            simd::PacketBlock<Packet<T>, lanes> square;
#pragma GCC unroll 16
            for (int i = 0; i < lanes; ++i) square.packet[i] = loadPacket(from + i * right.columnStride + k);
            simd::ptranspose(square);
#pragma GCC unroll 16
            for (int i = 0; i < lanes; ++i) simd::pstoreu(to + (k + i) * width, square.packet[i]);
        }
        for (; k < depth.count; ++k)
            for (int i = 0; i < lanes; ++i) to[k * width + i] = i < filled ? from[i * right.columnStride + k] : T{};
    }
}

/// Copies each run of neighbouring columns as a whole panel row. What spills over is overwritten by the next copy.
template <class T>
void packGathered(const T* data, const GatherOffsets& gather, IndexRange depth, IndexRange columns, T* packed) {
    constexpr int width = panelWidth<T>;
    const std::int64_t* depthOffsets = gather.depthOffsets + depth.first;
    for (std::int64_t n = 0; n < columns.count; n += width) {
        const std::int64_t* offsets = gather.columnOffsets + columns.first + n;
        std::array<int, width> runStarts{};
        int runs = 1;
        for (int i = 1; i < std::min<std::int64_t>(width, columns.count - n); ++i)
            if (offsets[i] != offsets[i - 1] + 1) runStarts[runs++] = i;
        const T* firstRun = data + offsets[0];
        T* to = packed + n * panelRows(depth);
        for (std::int64_t k = 0; k < depth.count; ++k, to += width) {
            copyPanelRow(firstRun + depthOffsets[k], to);
            for (int run = 1; run < runs; ++run)
                copyPanelRow(data + depthOffsets[k] + offsets[runStarts[run]], to + runStarts[run]);
        }
    }
}

/// One step of the product: a few rows of the left operand times one packed panel.
template <class T>
struct RegisterTile {
    std::array<const T*, tileRows> left{};
    std::int64_t leftStep = 1;
    std::int64_t depth = 0;
    std::int64_t panelStride = 0;
    int rows = 0;
    T scale = 1;
    T low = 0;
    T high = 0;
    /// What to add: the result so far, or else the biases.
    bool addsResult = false;
    std::array<T, tileRows> rowBias{};
    /// Memory that the next block will pack, to fetch meanwhile: `aheadStep` bytes for each step of depth.
    const char* ahead = nullptr;
    std::int64_t aheadStep = 0;
};

template <class T, int Rows, int Packets>
void multiplyTile(const RegisterTile<T>& tile, const T* panel, const T* columnBias, T* result, std::int64_t stride) {
    constexpr int lanes = lanesOf<T>;
    Packet<T> sums[Rows][Packets];
#pragma GCC unroll 6
    for (int r = 0; r < Rows; ++r) {
        if (r < tile.rows) __builtin_prefetch(result + r * stride + Packets * lanes - 1, 1);
#pragma GCC unroll 4
        for (int p = 0; p < Packets; ++p) sums[r][p] = splat(T{});
    }
    const char* ahead = tile.ahead;
    const T* const end = panel + tile.depth * panelWidth<T>;
#pragma GCC unroll 2
    for (std::int64_t at = 0; panel != end; panel += panelWidth<T>, at += tile.leftStep) {
        __builtin_prefetch(ahead, 0, 2);
        ahead += tile.aheadStep;
        Packet<T> right[Packets];
#pragma GCC unroll 4
        for (int p = 0; p < Packets; ++p) right[p] = loadPacket(panel + p / 2 * tile.panelStride + p % 2 * lanes);
#pragma GCC unroll 6
        for (int r = 0; r < Rows; ++r) {
            const Packet<T> left = splat(tile.left[r][at]);
#pragma GCC unroll 4
            for (int p = 0; p < Packets; ++p) sums[r][p] = simd::pmadd(left, right[p], sums[r][p]);
        }
    }
#pragma GCC unroll 6
    for (int r = 0; r < Rows; ++r) {
        if (r >= tile.rows) break;
#pragma GCC unroll 4
        for (int p = 0; p < Packets; ++p) {
            T* to = result + r * stride + p * lanes;
            const Packet<T> added = tile.addsResult ? loadPacket(to)
                                    : columnBias    ? loadPacket(columnBias + p * lanes)
                                                    : splat(tile.rowBias[r]);
            const Packet<T> value = simd::pmadd(sums[r][p], splat(tile.scale), added);
            simd::pstoreu(to, clampPacket(value, splat(tile.low), splat(tile.high)));
        }
    }
}

template <class T, int Packets>
void multiplyRows(const RegisterTile<T>& tile, const T* panel, const T* columnBias, T* result, std::int64_t stride) {
    if (tile.rows > 4) return multiplyTile<T, 6, Packets>(tile, panel, columnBias, result, stride);
    if (tile.rows > 2) return multiplyTile<T, 4, Packets>(tile, panel, columnBias, result, stride);
    multiplyTile<T, 2, Packets>(tile, panel, columnBias, result, stride);
}

/// The last columns, which do not fill a panel, go through a copy.
template <class T>
void multiplyEdge(const RegisterTile<T>& tile, const T* panel, const T* columnBias, T* result, std::int64_t stride,
                  std::int64_t columns) {
    constexpr int width = panelWidth<T>;
    std::array<T, (tileRows + 1) * width> copy{};
    T* bias = columnBias ? copy.data() + tileRows * width : nullptr;
    if (bias) std::copy_n(columnBias, columns, bias);
    for (int r = 0; tile.addsResult && r < tile.rows; ++r) std::copy_n(result + r * stride, columns, &copy[r * width]);
    (columns > lanesOf<T> ? multiplyRows<T, 2> : multiplyRows<T, 1>)(tile, panel, bias, copy.data(), width);
    for (int r = 0; r < tile.rows; ++r) std::copy_n(&copy[r * width], columns, result + r * stride);
}

/// Memory that the tiles of a block fetch for the next one: each of `count` tiles reads `bytes`, `stride` bytes apart.
struct Lookahead {
    const void* first = nullptr;
    std::int64_t count = 0;
    std::int64_t bytes = 0;
    std::int64_t stride = 0;
};

template <class T>
void multiplyBlock(const Product<T>& product, RegisterTile<T> tile, IndexRange rows, IndexRange depth,
                   IndexRange columns, const T* packed, Lookahead next) {
    constexpr int width = panelWidth<T>;
    const std::int64_t aheadStep = next.bytes / std::max<std::int64_t>(1, depth.count - 1);
    const char* ahead = static_cast<const char*>(next.first);
    for (std::int64_t row = rows.first; row < rows.end(); row += tile.rows) {
        const std::int64_t remaining = rows.end() - row;
        tile.rows = remaining == 8 ? 4 : std::min<std::int64_t>(tileRows, remaining);
        for (int r = 0; r < tileRows; ++r) {
            const std::int64_t source = row + std::min(r, tile.rows - 1);
            tile.left[r] = product.left.data + source * product.left.rowStride + depth.first * tile.leftStep;
            if (product.rowBias) tile.rowBias[r] = product.rowBias[source];
        }
        T* result = product.result + row * product.resultStride + columns.first;
        for (std::int64_t n = 0; n < columns.count; n += width) {
            const T* panel = packed + n / width * tile.panelStride;
            const bool fetches = next.count-- > 0;
            tile.ahead = fetches ? ahead : reinterpret_cast<const char*>(panel);
            tile.aheadStep = fetches ? aheadStep : 0;
            if (next.count > 0) ahead += next.stride;
            const T* bias = product.columnBias ? product.columnBias + columns.first + n : nullptr;
            if constexpr (takesTwoPanels && std::is_same_v<T, float>)
                if (n + 2 * width <= columns.count) {
                    multiplyRows<T, 4>(tile, panel, bias, result + n, product.resultStride);
                    n += width;
                    continue;
                }
            if (n + width <= columns.count)
                multiplyRows<T, 2>(tile, panel, bias, result + n, product.resultStride);
            else
                multiplyEdge(tile, panel, bias, result + n, product.resultStride, columns.count - n);
        }
    }
}

/// A single row reads each element of the right operand once, so packing would double the work.
template <class T>
void multiplyVector(std::int64_t depth, const Product<T>& product, IndexRange columns) {
    using Vector = Eigen::Matrix<T, Eigen::Dynamic, 1>;
    const Eigen::Map<const Vector> left(product.left.data, depth);
    Eigen::Map<Vector> result(product.result + columns.first, columns.count);
    const MatrixRef<T>& right = product.right;
    const auto column = [&](std::int64_t n) { return right.data + (columns.first + n) * right.columnStride; };
    for (std::int64_t n = 0; !product.accumulate && n < columns.count; ++n)
        result[n] = product.columnBias ? product.columnBias[columns.first + n] : product.rowBias ? *product.rowBias : 0;
    if (right.rowStride == 1) {
        for (std::int64_t n = 0; n < columns.count; ++n)
            result[n] += product.scale * left.dot(Eigen::Map<const Vector>(column(n), depth));
    } else {
        for (std::int64_t k = 0; k < depth; ++k)
            result +=
                product.scale * left[k] * Eigen::Map<const Vector>(column(0) + k * right.rowStride, columns.count);
    }
    for (T& value : result) value = std::min(std::max(value, T(product.clamp.low)), T(product.clamp.high));
}

std::int64_t blockDepth(const ProductSize& size) {
    const bool shallow = size.rows < fewRows && size.depth > 3 * deepestBlock / 2;
    const std::int64_t limit = shallow ? deepestBlock / 6 : deepestBlock;
    return size.depth == 0 ? 1 : dividedUp(size.depth, dividedUp(size.depth, limit));
}

template <class T>
std::int64_t blockWidth(const ProductSize& size) {
    return std::min(widestBlock, packedElements / blockDepth(size) / panelWidth<T> * panelWidth<T>);
}

template <class T>
RegisterTile<T> tileFor(const ProductSize& size, const Product<T>& product, IndexRange depth,
                        std::int64_t rowsOfPanel) {
    const Clamp clamp = depth.end() == size.depth ? product.clamp : Clamp{};
    return {.leftStep = product.left.columnStride,
            .depth = depth.count,
            .panelStride = rowsOfPanel * panelWidth<T>,
            .scale = product.scale,
            .low = T(clamp.low),
            .high = T(clamp.high),
            .addsResult = product.accumulate || depth.first > 0};
}

/// With few rows the memory sets the pace, so the panels are read one by one, in order and ahead of their use.
template <class T>
void multiplyPrepacked(const ProductSize& size, const Product<T>& product, IndexRange rows, IndexRange part) {
    constexpr int width = panelWidth<T>;
    constexpr std::int64_t distance = 512 * width;
    const bool streams = size.rows < fewRows;
    const std::int64_t deep = blockDepth(size);
    const std::int64_t wide = streams ? width : blockWidth<T>(size);
    const std::int64_t rowsOfPanel = panelRows({0, size.depth});
    const std::int64_t end = dividedUp(part.end(), width) * width * rowsOfPanel;
    const std::int64_t tiles = dividedUp(rows.count, tileRows);
    for (std::int64_t n = part.first; n < part.end(); n += wide)
        for (std::int64_t k = 0; k < size.depth; k += deep) {
            const IndexRange depth{k, std::min(deep, size.depth - k)};
            const std::int64_t start = n * rowsOfPanel + k * width;
            const std::int64_t share = dividedUp(depth.count * width * sizeof(T), tiles);
            const bool fetches = streams && start + distance + 2 * depth.count * width < end;
            multiplyBlock(product, tileFor(size, product, depth, rowsOfPanel), rows, depth,
                          {n, std::min(wide, part.end() - n)}, product.packed + start,
                          fetches ? Lookahead{product.packed + start + distance, tiles, share, share} : Lookahead());
        }
}

template <class T>
void multiplyPart(const ProductSize& size, Product<T> product, IndexRange rows, IndexRange part) {
    // Empty operands have no rows or columns to point at.
    if (size.depth == 0) product.left.rowStride = product.right.columnStride = 0;
    if (size.rows == 1 && product.left.columnStride == 1 && !product.gather.depthOffsets)
        return multiplyVector(size.depth, product, part);
    if (product.packed) return multiplyPrepacked(size, product, rows, part);
    thread_local const Scratch<T> block(packedElements + 2 * widestBlock);
    T* packed = block.data();
    const std::int64_t deep = blockDepth(size);
    const std::int64_t wide = blockWidth<T>(size);
    const MatrixRef<T>& right = product.right;
    for (std::int64_t n = part.first; n < part.end(); n += wide) {
        const IndexRange columns{n, std::min(wide, part.end() - n)};
        for (std::int64_t k = 0; k == 0 || k < size.depth; k += deep) {
            const IndexRange depth{k, std::min(deep, size.depth - k)};
            Lookahead next;
            if (product.gather.depthOffsets) {
                packGathered(right.data, product.gather, depth, columns, packed);
            } else if (right.columnStride == 1) {
                packRowMajor(right, depth, columns, packed);
                if (depth.end() < size.depth)
                    next = {right.data + depth.end() * right.rowStride + n, std::min(deep, size.depth - depth.end()),
                            columns.count * std::int64_t(sizeof(T)), right.rowStride * std::int64_t(sizeof(T))};
            } else {
                packColumnMajor(right, depth, columns, packed);
            }
            multiplyBlock(product, tileFor(size, product, depth, panelRows(depth)), rows, depth, columns, packed, next);
        }
    }
}

/// Part `index` of `parts` nearly equal ones, each but the last a multiple of `unit`.
IndexRange evenPart(std::int64_t count, std::int64_t unit, std::int64_t parts, std::int64_t index) {
    const std::int64_t units = dividedUp(count, unit);
    const auto start = [&](std::int64_t i) {
        return std::min(count, (i * (units / parts) + std::min(i, units % parts)) * unit);
    };
    return {start(index), start(index + 1) - start(index)};
}

}  // namespace

std::int64_t packedWholeCount(std::int64_t depth, std::int64_t columns) {
    return dividedUp(columns, panelWidth<float>) * panelWidth<float> * panelRows({0, depth});
}

void packWhole(const MatrixRef<float>& right, std::int64_t depth, std::int64_t columns, float* packed) {
    constexpr std::int64_t wide = 128;
    const auto pack = right.columnStride == 1 ? packRowMajor<float> : packColumnMajor<float>;
    parallelFor(dividedUp(columns, wide), 1, [&](std::int64_t first, std::int64_t last) {
        for (std::int64_t n = first * wide; n < last * wide; n += wide)
            pack(right, {0, depth}, {n, std::min(wide, columns - n)}, packed + n * panelRows({0, depth}));
    });
}

template <class T>
void multiply(const ProductSize& size, const Product<T>& product) {
    multiplyPart(size, product, {0, size.rows}, {0, size.columns});
}

template <class T>
void multiplyAll(const ProductSize& size, std::int64_t count,
                 const std::function<Product<T>(std::int64_t)>& productAt) {
    if (size.rows == 0 || size.columns == 0 || count == 0) return;
    const double work = double(size.rows) * double(size.columns) * double(size.depth + 1);
    const std::int64_t threads = work * double(count) < 2e5 ? 1 : threadCount();
    // Parts of the rows each pack the same columns again, so rows are split only when the columns are too few.
    std::int64_t columnParts = dividedUp(size.columns, blockWidth<T>(size));
    std::int64_t rowParts = 1;
    if (count * columnParts < 4 * threads && count % threads != 0) {
        if (size.columns >= 4 * threads * panelWidth<T> && size.rows < 4 * size.columns)
            columnParts = dividedUp(columnParts, threads) * threads;
        else
            rowParts = std::min(threads, dividedUp(size.rows, tileRows));
    }
    const std::int64_t parts = rowParts * columnParts;
    const std::int64_t grain = threads == 1 ? count * parts : std::max(1.0, 1e5 * double(parts) / work);
    parallelFor(count * parts, grain, [&](std::int64_t begin, std::int64_t end) {
        for (std::int64_t task = begin; task < end; ++task)
            multiplyPart(size, productAt(task / parts),
                         evenPart(size.rows, tileRows, rowParts, task % parts / columnParts),
                         evenPart(size.columns, panelWidth<T>, columnParts, task % columnParts));
    });
}

template void multiply(const ProductSize&, const Product<float>&);
template void multiply(const ProductSize&, const Product<double>&);
template void multiplyAll(const ProductSize&, std::int64_t, const std::function<Product<float>(std::int64_t)>&);
template void multiplyAll(const ProductSize&, std::int64_t, const std::function<Product<double>(std::int64_t)>&);

}  // namespace graphstep::kernels
