#pragma once

#include "core/ops/activation.h"
#include "core/ops/nn/window.h"

namespace graphstep {

/// Inputs: data, weights, an optional bias, and an optional tensor to add before the activation.
/// Plain weights are (filters, channels of a group, window...).
struct Convolution : SlidingWindow {
    static constexpr std::string_view family = "Convolution";
    static constexpr Category category = Category::Layer;

    /// None takes as many as the weights' shape calls for.
    std::optional<std::int64_t> groups = 1;
    /// The output's channels, where an attribute says so.
    std::optional<std::int64_t> filters;
    /// O and I are the first two axes of plain weights. Undefined is plain.
    Layout weightLayout;
    /// Undefined is the data's.
    Layout outputLayout;
    /// Whether the bias is split into blocks as the output's channels are.
    bool blockedBias = false;
    FusedActivation activation;
    /// Each channel is a group. The weights' I axis then lists the channels, and their O axis the filters of each.
    bool depthwise = false;

    void infer(Inference& facts) const;
    /// The shapes alone, for a family that has these ports elsewhere or in other types.
    void relate(Inference& facts, const Port& weights, const Port& bias) const;
    LayoutAnswer under(const LayoutQuestion& question) const;
    /// Changes the layouts here, and answers for the ports but without an operator.
    LayoutAnswer follow(const LayoutQuestion& question);
    OperatorPtr canonical(const PortFacts& ports) const;
    void lower(Lowering& lowering) const;
    void run(Execution& io) const;
    Dim operations(const PortFacts& ports) const;
    std::string summary(const PortFacts& ports) const;
    bool operator==(const Convolution&) const = default;
};

/// The gradient of a convolution. Plain weights are (channels, filters of a group, window...), and padding is taken
/// off the output.
struct TransposedConvolution : Convolution {
    static constexpr std::string_view family = "TransposedConvolution";

    /// Added at the end of each spatial axis.
    Ints outputPadding;
    /// The output's spatial sizes, which then decide the padding. An odd element comes off the start unless the
    /// padding is SameUpper.
    Ints outputSize;
    /// The shape, in the data's layout, of the tensor whose convolution has the input's shape; or its spatial sizes.
    Operand outputShape;

    void infer(Inference& facts) const;
    LayoutAnswer under(const LayoutQuestion& question) const;
    OperatorPtr canonical(const PortFacts& ports) const;
    void lower(Lowering& lowering) const;
    void run(Execution& io) const;
    Dim operations(const PortFacts& ports) const;
    bool operator==(const TransposedConvolution&) const = default;
};

}  // namespace graphstep
