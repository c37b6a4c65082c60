#pragma once

#include "core/ir/ids.h"
#include "core/kernels/window.h"
#include "core/ops/operator.h"
#include "core/ops/size.h"

namespace graphstep {

class Port;

enum class WindowPadding : std::uint8_t {
    Explicit,
    None,
    SameUpper,  ///< Enough for ⌈size / stride⌉ windows; an odd element goes at the end.
    SameLower,
};

/// What becomes of the input that is left when no further whole window fits.
enum class WindowRounding : std::uint8_t {
    Down,
    Up,
    UpInsideInput,  ///< One more window, unless it would start in the padding at the end.
    TowardZero,     ///< Down, but as Up for a window that is larger than the padded input.
};

/// What convolution and pooling share. Lists have an entry for each spatial axis, in the order D, H, W whatever the
/// layout, and an empty one means the default.
struct SlidingWindow {
    Ints size;
    Ints strides;
    Ints dilations;
    /// All the starts and then all the ends, or one entry an axis for both.
    Ints pads;
    WindowPadding padding = WindowPadding::Explicit;
    /// Of the data. Undefined is channels-first, at whatever rank it has.
    Layout layout;
    /// Whether the part of a window that is larger than the padded input counts as padding at the end.
    bool padsToFit = false;

    /// Throws Error if a list has the wrong length or an impossible entry.
    void check(int axes) const;
    /// With explicit padding only, and `taps` as its size.
    kernels::WindowAxis along(int axis, int axes, std::int64_t taps = 1) const;
    /// The input that one window spans.
    Size reach(int axis, const Size& taps) const;
    /// How many windows there are along an axis, with the check that one fits.
    Size positions(Inference& facts, int axis, int axes, const Size& input, const Size& taps,
                   WindowRounding rounding = WindowRounding::Down) const;
    /// For a kernel, with automatic padding worked out.
    std::vector<kernels::WindowAxis> resolved(std::span<const std::int64_t> input,
                                              std::span<const std::int64_t> taps) const;
    bool isPadded() const;
    /// Such as "3×3 /2".
    std::string windowText(const Shape& taps) const;

    Layout writtenLayout(const PortFacts& ports) const;
    /// The data's layout after the change asked about, in this operator's own letters. Undefined if it stays so.
    Layout layoutUnder(const LayoutQuestion& question) const;

    /// Part of a canonical form, once `size` and `layout` are set: all strides, dilations and pads only if they have an
    /// effect, and listed pads wherever the data's sizes tell them.
    void normalize(const Fact& data);
    /// Part of a lowering: pads the data with `filler` instead. The pads must be listed.
    ValueId padFirst(Lowering& lowering, ValueId data, double filler);
    /// Part of a lowering: makes a window along one axis into one along two, of which the first has size 1.
    void addRowAxis();

    bool operator==(const SlidingWindow&) const = default;
};

/// The unblocked layout with the `leading` axes first and the rest in the order D, H, W: NCHW for NHWC8c and "NC".
/// Undefined stays so. Throws Error if it lacks a leading axis.
Layout plainLayout(const Layout& layout, std::string_view leading);
/// Gives the port its rank and its blocks' sizes, and returns its dims as they would be in the plain layout.
Sizes plainDims(Inference& facts, const Port& port, const Layout& layout, std::string_view leading, int rank);

/// The sizes after the `leading` axes, in the order D, H, W. Throws Error if the rank is unknown.
Shape spatialSizes(const Fact& fact, const Layout& layout, std::string_view leading = "NC");
/// NHWC for NWC, and likewise for weights.
Layout withRowAxis(const Layout& layout);
/// Inserts that axis into a tensor in `layout`, or takes it out of one in the new layout.
ValueId insertRowAxis(Lowering& lowering, ValueId value, const Layout& layout);
ValueId removeRowAxis(Lowering& lowering, ValueId value, const Layout& layout);

/// The nearest layout that kernels take for data in `layout`: channels-last, or else the plain one.
struct KernelLayout {
    explicit KernelLayout(const Layout& layout);
    /// The extents here of an output that has `extents` in `layout`.
    Extents extentsFrom(const Layout& layout, const Extents& extents) const;

    Layout order;
    bool channelsLast = false;
};

}  // namespace graphstep
