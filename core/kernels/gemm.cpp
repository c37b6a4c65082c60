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
template <class T>
constexpr int tilePackets = lanesOf<T> == 16 ? 4 : 2;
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

/// One step of the product: a few rows of the left operand times a few packets of the packed one.
template <class T>
struct RegisterTile {
    std::array<const T*, tileRows> left{};
    std::int64_t leftStep = 1;
    /// From each row to the one that the next tile reads, which is fetched meanwhile.
    std::int64_t nextRows = 0;
    std::int64_t depth = 0;
    /// Of the right operand: from one panel to the next, and from one step of depth to the next.
    std::int64_t panelStride = 0;
    std::int64_t panelStep = panelWidth<T>;
    int rows = 0;
    T scale = 1;
    T low = 0;
    T high = 0;
    /// What to add: the result so far, or else the biases.
    bool addsResult = false;
    bool isLast = false;  ///< Of the blocks of depth.
    std::array<T, tileRows> rowBias{};
    /// Memory that the next block will pack, to fetch meanwhile: `aheadStep` bytes for each step of depth.
    const char* ahead = nullptr;
    std::int64_t aheadStep = 0;
};

/// Where a tile's results go, and what is added there.
template <class T>
struct TilePlace {
    T* result = nullptr;
    std::int64_t stride = 0;
    const T* columnBias = nullptr;
    const T* addend = nullptr;

    TilePlace at(std::int64_t row, std::int64_t column) const {
        return {result + row * stride + column, stride, columnBias ? columnBias + column : nullptr,
                addend ? addend + row * stride + column : nullptr};
    }
};

template <class T, int Rows, int Packets>
void multiplyTile(const RegisterTile<T>& tile, const T* panel, const TilePlace<T>& place) {
    constexpr int lanes = lanesOf<T>;
    constexpr std::int64_t line = 64 / sizeof(T);
    const auto [result, stride, columnBias, addend] = place;
    Packet<T> sums[Rows][Packets];
#pragma GCC unroll 6
    for (int r = 0; r < Rows; ++r) {
#pragma GCC unroll 4
        for (int p = 0; p < Packets; ++p) {
            if (r < tile.rows) __builtin_prefetch(result + r * stride + (p + 1) * lanes - 1, 1);
            if (r < tile.rows && addend) __builtin_prefetch(addend + r * stride + (p + 1) * lanes - 1);
            sums[r][p] = splat(T{});
        }
    }
    const char* ahead = tile.ahead;
    for (std::int64_t at = 0, remaining = tile.depth; remaining > 0; remaining -= line) {
#pragma GCC unroll 6
        for (int r = 0; r < Rows; ++r) __builtin_prefetch(tile.left[r] + at + tile.nextRows, 0, 2);
        const T* const end = panel + std::min(line, remaining) * tile.panelStep;
        for (; panel != end; panel += tile.panelStep, at += tile.leftStep) {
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
    }
    const Packet<T> scale = splat(tile.scale), low = splat(tile.low), high = splat(tile.high);
    const bool addsResult = tile.addsResult;
#pragma GCC unroll 6
    for (int r = 0; r < Rows; ++r) {
        if (r >= tile.rows) break;
        const Packet<T> rowBias = splat(tile.rowBias[r]);
#pragma GCC unroll 4
        for (int p = 0; p < Packets; ++p) {
            T* to = result + r * stride + p * lanes;
            const Packet<T> added = addsResult   ? loadPacket(to)
                                    : columnBias ? loadPacket(columnBias + p * lanes)
                                                 : rowBias;
            Packet<T> value = simd::pmadd(sums[r][p], scale, added);
            if (addend) value = simd::padd(value, loadPacket(addend + r * stride + p * lanes));
            simd::pstoreu(to, clampPacket(value, low, high));
        }
    }
}

/// Takes up to `Packets` packets of columns.
template <class T, int Packets = tilePackets<T>>
void multiplyRows(const RegisterTile<T>& tile, const T* panel, const TilePlace<T>& place, std::int64_t packets) {
    if constexpr (Packets > 1)
        if (packets < Packets) return multiplyRows<T, Packets - 1>(tile, panel, place, packets);
    if (tile.rows > 4) return multiplyTile<T, 6, Packets>(tile, panel, place);
    if (tile.rows > 2) return multiplyTile<T, 4, Packets>(tile, panel, place);
    multiplyTile<T, 2, Packets>(tile, panel, place);
}

/// The last columns, which do not fill their packets, go through a copy.
template <class T>
void multiplyEdge(const RegisterTile<T>& tile, const T* panel, const TilePlace<T>& place, std::int64_t columns) {
    constexpr int width = tilePackets<T> * lanesOf<T>;
    std::array<T, tileRows * width> result, addend;
    std::array<T, width> bias;
    const auto copyIn = [&](const T* from, int rows, T* to) {
        std::fill_n(to, rows * width, T{});
        for (int r = 0; r < rows; ++r) std::copy_n(from + r * place.stride, columns, to + r * width);
        return to;
    };
    if (tile.addsResult) copyIn(place.result, tile.rows, result.data());
    multiplyRows(tile, panel,
                 {result.data(), width, place.columnBias ? copyIn(place.columnBias, 1, bias.data()) : nullptr,
                  place.addend ? copyIn(place.addend, tile.rows, addend.data()) : nullptr},
                 dividedUp(columns, lanesOf<T>));
    for (int r = 0; r < tile.rows; ++r) std::copy_n(&result[r * width], columns, place.result + r * place.stride);
}

/// One column whose elements are neighbours, as dot products. The depth is a whole number of packets.
template <class T>
void multiplyColumn(const RegisterTile<T>& tile, const T* column, const TilePlace<T>& place) {
    Packet<T> sums[tileRows]{};
    for (std::int64_t k = 0; k < tile.depth; k += lanesOf<T>) {
#pragma GCC unroll 6
        for (int r = 0; r < tileRows; ++r)
            sums[r] = simd::pmadd(loadPacket(tile.left[r] + k), loadPacket(column + k), sums[r]);
    }
#pragma GCC unroll 6
    for (int r = 0; r < tileRows; ++r) {
        if (r >= tile.rows) break;
        T& to = place.result[r * place.stride];
        const T added = tile.addsResult ? to : place.columnBias ? *place.columnBias : tile.rowBias[r];
        T value = simd::predux(sums[r]) * tile.scale + added;
        if (place.addend) value += place.addend[r * place.stride];
        to = std::min(std::max(value, tile.low), tile.high);
    }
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
    constexpr int lanes = lanesOf<T>;
    constexpr int width = panelWidth<T>;
    // Images of 7×7 and 14×14 pixels leave one and four columns over, which would take a packet each.
    constexpr int mostSingle = std::max(1, lanes / 4);
    const bool hasSingle = columns.count % lanes <= mostSingle && tile.leftStep == 1 && depth.count % lanes == 0 &&
                           depth.count >= 4 * lanes;
    const std::int64_t tiled = hasSingle ? columns.count / lanes * lanes : columns.count;
    alignas(64) std::array<std::array<T, deepestBlock>, mostSingle> single;
    for (std::int64_t n = tiled; n < columns.count; ++n)
        for (std::int64_t k = 0; k < depth.count; ++k)
            single[n - tiled][k] = packed[n / width * tile.panelStride + k * tile.panelStep + n % width];

    const std::int64_t aheadStep = next.bytes / std::max<std::int64_t>(1, depth.count - 1);
    const char* ahead = static_cast<const char*>(next.first);
    const TilePlace<T> whole{product.result, product.resultStride, product.columnBias,
                             tile.isLast ? product.addend : nullptr};
    for (std::int64_t row = rows.first; row < rows.end(); row += tile.rows) {
        const std::int64_t remaining = rows.end() - row;
        tile.rows = remaining == 8 ? 4 : std::min<std::int64_t>(tileRows, remaining);
        tile.nextRows = std::min<std::int64_t>(tile.rows, remaining - tile.rows) * product.left.rowStride;
        for (int r = 0; r < tileRows; ++r) {
            const std::int64_t source = row + std::min(r, tile.rows - 1);
            tile.left[r] = product.left.data + source * product.left.rowStride + depth.first * tile.leftStep;
            if (product.rowBias) tile.rowBias[r] = product.rowBias[source];
        }
        for (std::int64_t n = 0; n < tiled; n += tilePackets<T> * lanes) {
            const T* panel = packed + n / width * tile.panelStride;
            const bool fetches = next.count-- > 0;
            tile.ahead = fetches ? ahead : reinterpret_cast<const char*>(panel);
            tile.aheadStep = fetches ? aheadStep : 0;
            if (next.count > 0) ahead += next.stride;
            const std::int64_t count = std::min<std::int64_t>(tilePackets<T> * lanes, tiled - n);
            if (count % lanes == 0)
                multiplyRows(tile, panel, whole.at(row, columns.first + n), count / lanes);
            else
                multiplyEdge(tile, panel, whole.at(row, columns.first + n), count);
            tile.nextRows = 0;
        }
        for (std::int64_t n = tiled; n < columns.count; ++n)
            multiplyColumn(tile, single[n - tiled].data(), whole.at(row, columns.first + n));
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
    if (product.addend) result += Eigen::Map<const Vector>(product.addend + columns.first, columns.count);
    for (T& value : result) value = std::min(std::max(value, T(product.clamp.low)), T(product.clamp.high));
}

std::int64_t blockDepth(const ProductSize& size) {
    const bool shallow = size.rows < fewRows && size.depth > 3 * deepestBlock / 2;
    const std::int64_t limit = shallow ? deepestBlock / 6 : deepestBlock;
    return size.depth == 0 ? 1 : dividedUp(size.depth, dividedUp(size.depth, limit) * 16) * 16;
}

template <class T>
std::int64_t blockWidth(const ProductSize& size) {
    constexpr int unit = tilePackets<T> * lanesOf<T>;
    return std::min(widestBlock, packedElements / blockDepth(size) / unit * unit);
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
            .addsResult = product.accumulate || depth.first > 0,
            .isLast = depth.end() == size.depth};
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
    // Few rows do not repay the packing, unless the operand is large or its rows share cache sets.
    const bool readsInPlace =
        right.columnStride == 1 && size.rows < fewRows && size.depth <= 256 && right.rowStride % 512 != 0;
    for (std::int64_t n = part.first; n < part.end(); n += wide) {
        const IndexRange columns{n, std::min(wide, part.end() - n)};
        for (std::int64_t k = 0; k == 0 || k < size.depth; k += deep) {
            const IndexRange depth{k, std::min(deep, size.depth - k)};
            Lookahead next;
            if (product.gather.depthOffsets) {
                packGathered(right.data, product.gather, depth, columns, packed);
            } else if (readsInPlace && columns.count % lanesOf<T> == 0) {
                RegisterTile<T> tile = tileFor(size, product, depth, 1);
                tile.panelStep = right.rowStride;
                multiplyBlock(product, tile, rows, depth, columns, right.data + k * right.rowStride + n, next);
                continue;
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

void multiplyCached(const ProductSize& size, const Product<float>& product, std::span<const float> upcoming) {
    const std::int64_t tiles = dividedUp(size.rows, tileRows);
    const std::int64_t blocks = dividedUp(size.depth, deepestBlock);
    const std::int64_t share = std::ssize(upcoming) / (tiles * blocks);
    const std::int64_t bytes = share * std::int64_t(sizeof(float));
    for (std::int64_t k = 0; k < size.depth; k += deepestBlock) {
        const IndexRange depth{k, std::min(deepestBlock, size.depth - k)};
        multiplyBlock(product, tileFor(size, product, depth, panelRows({0, size.depth})), {0, size.rows}, depth,
                      {0, size.columns}, product.packed + k * panelWidth<float>,
                      {upcoming.data() + k / deepestBlock * tiles * share, share > 0 ? tiles : 0, bytes, bytes});
    }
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
