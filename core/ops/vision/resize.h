#pragma once

#include "core/kernels/resize.h"
#include "core/ops/operator.h"

namespace graphstep {

/// How given sizes are met.
enum class AspectPolicy : std::uint8_t {
    Stretch,
    NotLarger,   ///< One scale for all axes, the largest that exceeds no size
    NotSmaller,  ///< One scale for all axes, the smallest that reaches every size
};

/// Resamples a tensor by scales or to sizes. An empty operand counts as absent.
struct Resize : kernels::Sampling {
    static constexpr std::string_view family = "Resize";
    static constexpr Category category = Category::Pooling;

    /// A size becomes the floor of its float32 product with the scale, as in the runtimes.
    Operand scales;
    Operand sizes;
    /// All the starts and then all the ends, for ResizeCoordinates::Region.
    Operand region;
    /// The axes that the operands apply to. Empty means all, or with a `layout` its spatial ones in the order D, H, W.
    Ints axes;
    Layout layout;
    AspectPolicy aspect = AspectPolicy::Stretch;
    /// Positions follow from the ratio of the two sizes, not from the scale before rounding.
    bool samplesBySizes = false;
    /// Unknown is the input's.
    DType resultType = DType::Unknown;

    void infer(Inference& facts) const;
    Layout writtenLayout(const PortFacts&) const { return layout; }
    LayoutAnswer under(const LayoutQuestion& question) const;
    OperatorPtr canonical(const PortFacts& ports) const;
    void lower(Lowering& lowering) const;
    void run(Execution& io) const;
    std::string summary(const PortFacts& ports) const;
    bool operator==(const Resize&) const = default;
};

/// Resizes the height and width of NHWC images to `sizes`, which is left to set. With neither option, the first pixels'
/// corners coincide. Throws Error if both are asked for.
Resize imageResize(kernels::Interpolation interpolation, bool alignsCorners, bool halfPixelCenters);

}  // namespace graphstep
