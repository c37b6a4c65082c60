#pragma once

#include "core/kernels/resize.h"
#include "core/kernels/window.h"

// Reading images between their pixels. All arrays are float64, and images are channels-first and not empty.

namespace graphstep::kernels {

enum class GridPadding : std::uint8_t { Zeros, Border, Reflection };

struct GridOptions {
    Interpolation interpolation = Interpolation::Linear;
    GridPadding padding = GridPadding::Zeros;
    /// Whether -1 and 1 are the centres of the outermost pixels and not their outer edges.
    bool alignCorners = false;

    bool operator==(const GridOptions&) const = default;
};

/// `grid` is (batch, output pixels..., coordinates), with the last spatial axis's coordinate first.
void sampleGrid(const View& input, const View& grid, const GridOptions& options, const Target& output);
/// Fills such a grid from matrices (batch, coordinates, coordinates + 1).
void affineGrid(const View& matrices, bool alignCorners, const Target& grid);

enum class RegionPooling : std::uint8_t { AlignedAverage, AlignedMax, WholePixelMax };

struct RegionOptions {
    RegionPooling pooling = RegionPooling::AlignedAverage;
    double scale = 1;
    /// Along each side of a bin; 0 takes about one for each pixel.
    std::int64_t samples = 0;
    bool halfPixel = false;

    bool operator==(const RegionOptions&) const = default;
};

/// Pools boxes (x1, y1, x2, y2) of the given images to (boxes, channels, height, width). The caller has checked that
/// the images exist and that the boxes are finite and of a sane size.
void poolRegions(const View& input, const View& boxes, std::span<const std::int64_t> images,
                 const RegionOptions& options, const Target& output);

/// Fills (batch, channels, taps, output pixels) with windows whose taps are displaced by `offsets`, which is
/// (batch, groups * taps * axes, output pixels...), and weighted by `mask` if that is present.
void deformedPatches(const View& input, const View& offsets, const View& mask, std::span<const WindowAxis> axes,
                     const Target& patches);

}  // namespace graphstep::kernels
