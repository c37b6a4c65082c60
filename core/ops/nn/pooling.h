#pragma once

#include "core/kernels/pooling.h"
#include "core/ops/activation.h"
#include "core/ops/nn/window.h"

namespace graphstep {

/// Reduces each window of each channel to one number.
struct Pooling : SlidingWindow {
    static constexpr std::string_view family = "Pooling";
    static constexpr Category category = Category::Pooling;

    kernels::PoolKind kind = kernels::PoolKind::Max;
    /// The window is the whole image, whatever its other parameters say.
    bool global = false;
    WindowRounding rounding = WindowRounding::Down;
    /// Whether an average's divisor counts padding. It never counts the overhang that rounding up adds.
    bool countsPadding = false;
    double power = 2;
    /// Whether a second output, if there is one, tells where in the flattened input each maximum lies.
    bool givesIndices = false;
    bool columnMajorIndices = false;
    /// Whether data with one axis more than `layout` has its channels in blocks along that last axis.
    bool allowsTrailingBlock = false;
    /// Lp raises the elements themselves to the power, instead of their absolute values.
    bool keepsSigns = false;
    /// A max starts from the type's lowest finite number, which an empty window gives, and skips NaN.
    bool startsFromLowest = false;
    FusedActivation activation;

    bool roundsUp() const { return rounding == WindowRounding::Up || rounding == WindowRounding::UpInsideInput; }
    void infer(Inference& facts) const;
    LayoutAnswer under(const LayoutQuestion& question) const;
    OperatorPtr canonical(const PortFacts& ports) const;
    void lower(Lowering& lowering) const;
    void run(Execution& io) const;
    Dim operations(const PortFacts& ports) const;
    std::string summary(const PortFacts& ports) const;
    bool operator==(const Pooling&) const = default;
};

/// Puts maxima back where they came from, among zeros. Inputs: channels-first data and its indices.
struct Unpooling : SlidingWindow {
    static constexpr std::string_view family = "Unpooling";
    static constexpr Category category = Category::Pooling;

    /// Optional: the whole shape of the output, in which the indices count.
    Operand shape;

    void infer(Inference& facts) const;
    void run(Execution& io) const;
    bool operator==(const Unpooling&) const = default;
};

}  // namespace graphstep
