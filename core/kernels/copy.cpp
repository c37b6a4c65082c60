#include "core/kernels/copy.h"

#include "core/kernels/threads.h"

#include <algorithm>
#include <cstring>
#include <vector>

namespace graphstep::kernels {
namespace {

constexpr std::int64_t copyBytesPerTask = 1 << 17;
/// The side of a square of elements whose rows, read and written, all stay in the first-level cache.
constexpr std::int64_t transposeTile = 32;

/// Strides are in bytes.
struct CopyAxis {
    std::int64_t extent = 1;
    std::int64_t from = 0;
    std::int64_t to = 0;
};

/// Copies rows × columns elements, column by column within a row.
template <int Width>
void copyPlane(const std::byte* input, std::byte* output, CopyAxis rows, CopyAxis columns) {
    for (std::int64_t row = 0; row < rows.extent; ++row, input += rows.from, output += rows.to) {
        if (columns.to == Width && columns.from == Width) {
            std::memcpy(output, input, columns.extent * Width);
        } else if (columns.to == Width && columns.from == 0) {
            std::byte element[Width];
            std::memcpy(element, input, Width);
            for (std::int64_t i = 0; i < columns.extent; ++i) std::memcpy(output + i * Width, element, Width);
        } else {
#pragma GCC unroll 4
            for (std::int64_t i = 0; i < columns.extent; ++i)
                std::memcpy(output + i * columns.to, input + i * columns.from, Width);
        }
    }
}

auto planeCopierFor(int width) {
    switch (width) {
    case 1: return copyPlane<1>;
    case 2: return copyPlane<2>;
    case 4: return copyPlane<4>;
    case 8: return copyPlane<8>;
    default: return copyPlane<16>;
    }
}

/// Drops axes of one element and joins those that are contiguous on both sides. At least two axes remain.
std::vector<CopyAxis> mergedCopyAxes(std::span<const std::int64_t> extents, const Strided& from, const Strided& to,
                                     int width) {
    std::vector<CopyAxis> axes;
    for (std::size_t i = 0; i < extents.size(); ++i) {
        if (extents[i] == 1) continue;
        const CopyAxis axis{extents[i], from.strides[i] * width, to.strides[i] * width};
        if (!axes.empty() && axes.back().from == axis.from * axis.extent && axes.back().to == axis.to * axis.extent)
            axes.back() = {axes.back().extent * axis.extent, axis.from, axis.to};
        else
            axes.push_back(axis);
    }
    while (axes.size() < 2) axes.insert(axes.begin(), CopyAxis{});
    return axes;
}

std::vector<std::int64_t> rowMajorStrides(std::span<const std::int64_t> extents) {
    std::vector<std::int64_t> strides(extents.size(), 1);
    for (std::size_t i = extents.size(); i-- > 1;) strides[i - 1] = strides[i] * extents[i];
    return strides;
}

}  // namespace

void stridedCopy(std::span<const std::int64_t> extents, const View& input, const Strided& from, const Target& output,
                 const Strided& to) {
    const int width = byteSize(input.dtype);
    if (width == 0 || std::ranges::find(extents, 0) != extents.end()) return;
    std::vector<CopyAxis> outer = mergedCopyAxes(extents, from, to, width);
    CopyAxis columns = outer.back();
    outer.pop_back();

    // If another axis is the contiguous one in the input, this is a transpose: pair the two and work in tiles.
    const auto contiguous = std::ranges::find(outer, width, &CopyAxis::from);
    const bool transposes = std::abs(columns.from) > width && contiguous != outer.end();
    const auto rowAxis = transposes ? contiguous : outer.end() - 1;
    CopyAxis rows = *rowAxis;
    outer.erase(rowAxis);
    if (columns.extent < 8 && rows.extent > columns.extent) std::swap(rows, columns);

    const std::int64_t tileElements = transposes ? transposeTile * transposeTile : copyBytesPerTask / width / 4;
    const std::int64_t tileColumns =
        std::min(columns.extent, transposes ? tileElements / std::min(rows.extent, transposeTile) : tileElements);
    const std::int64_t tileRows = std::min(rows.extent, tileElements / tileColumns);
    const std::int64_t tilesAcross = (columns.extent + tileColumns - 1) / tileColumns;
    const std::int64_t tilesDown = (rows.extent + tileRows - 1) / tileRows;
    std::int64_t tiles = tilesAcross * tilesDown;
    for (const CopyAxis& axis : outer) tiles *= axis.extent;

    const auto copier = planeCopierFor(width);
    const std::int64_t grain = std::max<std::int64_t>(1, copyBytesPerTask / (tileRows * tileColumns * width));
    parallelFor(tiles, grain, [&](std::int64_t begin, std::int64_t end) {
        for (std::int64_t tile = begin; tile < end; ++tile) {
            const std::int64_t column = tile % tilesAcross * tileColumns;
            const std::int64_t row = tile / tilesAcross % tilesDown * tileRows;
            std::int64_t source = from.offset * width + row * rows.from + column * columns.from;
            std::int64_t target = to.offset * width + row * rows.to + column * columns.to;
            std::int64_t plane = tile / tilesAcross / tilesDown;
            for (auto axis = outer.rbegin(); axis != outer.rend(); plane /= axis->extent, ++axis) {
                source += plane % axis->extent * axis->from;
                target += plane % axis->extent * axis->to;
            }
            copier(input.as<std::byte>() + source, output.as<std::byte>() + target,
                   {std::min(tileRows, rows.extent - row), rows.from, rows.to},
                   {std::min(tileColumns, columns.extent - column), columns.from, columns.to});
        }
    });
}

void transpose(const View& input, std::span<const int> order, const Target& output) {
    const std::vector<std::int64_t> inputStrides = rowMajorStrides(input.extents);
    std::vector<std::int64_t> extents;
    std::vector<std::int64_t> strides;
    for (const int axis : order) {
        extents.push_back(input.extents[axis]);
        strides.push_back(inputStrides[axis]);
    }
    stridedCopy(extents, input, {0, strides}, output, {0, rowMajorStrides(extents)});
}

void concat(std::span<const View> inputs, int axis, const Target& output) {
    const std::vector<std::int64_t> strides = rowMajorStrides(output.extents);
    std::int64_t offset = 0;
    for (const View& input : inputs) {
        stridedCopy(input.extents, input, {0, rowMajorStrides(input.extents)}, output, {offset, strides});
        offset += input.extents[axis] * strides[axis];
    }
}

}  // namespace graphstep::kernels
