#pragma once

#include "core/kernels/view.h"

namespace graphstep::kernels {

enum class Interpolation : std::uint8_t { Nearest, Linear, Cubic };

/// How output index o maps to a position in the input.
enum class ResizeCoordinates : std::uint8_t {
    HalfPixel,           ///< (o + 0.5) / scale - 0.5
    HalfPixelSymmetric,  ///< The same, centred when the output's size was rounded
    HalfPixelOrZero,     ///< The same as HalfPixel, but 0 for an output of one element
    PixelCenter,         ///< (o + 0.5) / scale
    AlignCorners,        ///< The first and last elements coincide
    AlignedCenter,       ///< (o + 0.5) times the step of AlignCorners
    Asymmetric,          ///< o / scale
    Region,              ///< The first and last elements lie at the region's ends
};

enum class NearestRounding : std::uint8_t { HalfDown, HalfUp, Floor, Ceil, CeilIfShrinking };

struct Sampling {
    Interpolation interpolation = Interpolation::Nearest;
    ResizeCoordinates coordinates = ResizeCoordinates::HalfPixel;
    NearestRounding rounding = NearestRounding::HalfDown;
    double cubicCoefficient = -0.75;
    /// Whether samples beyond the edge weigh nothing, in place of repeating the edge.
    bool excludesOutside = false;
    /// Whether shrinking widens the filter.
    bool antialias = false;
    /// The value of positions of a region that lie outside the input.
    double outsideValue = 0;
    /// Positions are multiples of a step that is rounded to float32, so one on a boundary may fall just short of it.
    bool stepsInFloat32 = false;
    /// If not 0, positions are rounded to this many parts of an element, as a table of weights does.
    int positionParts = 0;

    bool operator==(const Sampling&) const = default;
};

/// The weight of a sample at this distance from the position that is wanted.
double filterWeight(const Sampling& sampling, double distance);

struct AxisScale {
    /// Positive and finite.
    double scale = 1;
    /// As fractions of the input, for ResizeCoordinates::Region.
    double regionStart = 0;
    double regionEnd = 1;
};

/// Resizes the middle axis of (outer, extent, inner), which is not empty in the input. The type is float32 or
/// float64; nearest sampling outside ResizeCoordinates::Region takes any type of fixed width.
void resizeAxis(const View& input, const Sampling& sampling, const AxisScale& axis, const Target& output);

}  // namespace graphstep::kernels
