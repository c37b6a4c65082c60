#pragma once

#include "core/ops/activation.h"
#include "core/ops/nn/softmax.h"

namespace graphstep {

/// Inputs: data, scale, bias, mean and variance. Further outputs are statistics shaped like those: in training the
/// updated mean and variance, if it is given any. Otherwise they are not computed.
struct BatchNormalization {
    static constexpr std::string_view family = "BatchNormalization";
    static constexpr Category category = Category::Normalization;

    Axis axis{1};
    double epsilon = 1e-5;
    /// The scale is 1 whatever its input holds.
    bool ignoresScale = false;
    bool ignoresBias = false;
    /// Whether one set of parameters serves a whole channel, and not each element of a sample.
    bool perChannel = true;
    /// Uses the batch's own statistics.
    bool training = false;
    double momentum = 0.9;
    /// Where blocked channels have their block. The parameters then have both axes, in the data's order.
    std::optional<Axis> blockAxis;
    /// Whether parameters with two axes mean that the data's last axis is the block.
    bool allowsTrailingBlock = false;

    void infer(Inference& facts) const;
    LayoutAnswer under(const LayoutQuestion& question) const;
    OperatorPtr canonical(const PortFacts& ports) const;
    void lower(Lowering& lowering) const;
    void run(Execution& io) const;
    Dim operations(const PortFacts& ports) const;
    bool operator==(const BatchNormalization&) const = default;
};

/// Inputs: data, then an optional scale and bias. Outputs: the result, the mean if it centres, and the deviation.
struct LayerNormalization : AxisRun {
    static constexpr std::string_view family = "LayerNormalization";
    static constexpr Category category = Category::Normalization;

    double epsilon = 1e-5;
    /// Without it the data is only divided by its root mean square.
    bool centers = true;
    /// Whether the last output is one over the deviation.
    bool invertsDeviation = true;
    /// Unknown is the data's.
    DType statisticsType = DType::Unknown;

    /// With `throughLast` the scale and bias are broadcast to the data; otherwise they are vectors.
    void infer(Inference& facts) const;
    LayoutAnswer under(const LayoutQuestion& question) const;
    OperatorPtr canonical(const PortFacts& ports) const;
    void lower(Lowering& lowering) const;
    void run(Execution& io) const;
    Dim operations(const PortFacts& ports) const;
    bool operator==(const LayerNormalization&) const = default;
};

/// Normalizes each group of channels in each sample. Inputs: data, scale and bias.
struct GroupNormalization {
    static constexpr std::string_view family = "GroupNormalization";
    static constexpr Category category = Category::Normalization;

    /// None makes each channel a group, which is instance normalization.
    std::optional<std::int64_t> groups;
    double epsilon = 1e-5;
    /// Whether the scale and bias have an element for each group, and not for each channel.
    bool scalesGroups = false;
    /// Of the channels. The batch is the first axis.
    Axis axis{1};

    void infer(Inference& facts) const;
    LayoutAnswer under(const LayoutQuestion& question) const;
    void lower(Lowering& lowering) const;
    void run(Execution& io) const;
    Dim operations(const PortFacts& ports) const;
    bool operator==(const GroupNormalization&) const = default;
};

/// Divides by (sum of |x|^power + epsilon)^(1 / power).
struct LpNormalization : AxisRun {
    static constexpr std::string_view family = "LpNormalization";
    static constexpr Category category = Category::Normalization;

    double power = 2;
    double epsilon = 0;
    /// A smaller norm is raised to this.
    double leastNorm = 0;
    FusedActivation activation;

    void infer(Inference& facts) const;
    LayoutAnswer under(const LayoutQuestion& question) const;
    void lower(Lowering& lowering) const;
    void run(Execution& io) const;
    bool operator==(const LpNormalization&) const = default;
};

/// Takes off the mean and divides by the deviation, over any axes.
struct Standardization {
    static constexpr std::string_view family = "Standardization";
    static constexpr Category category = Category::Normalization;

    Ints axes;
    /// Added to the standard deviation.
    double epsilon = 1e-9;

    void infer(Inference& facts) const;
    LayoutAnswer under(const LayoutQuestion& question) const;
    void run(Execution& io) const;
    bool operator==(const Standardization&) const = default;
};

/// Divides by (bias + alpha * the mean square of `size` neighbouring channels)^beta.
struct LocalResponseNormalization {
    static constexpr std::string_view family = "LocalResponseNormalization";
    static constexpr Category category = Category::Normalization;

    std::int64_t size = 1;
    double alpha = 1e-4;
    double beta = 0.75;
    double bias = 1;
    Axis axis{1};

    void infer(Inference& facts) const;
    LayoutAnswer under(const LayoutQuestion& question) const;
    void lower(Lowering& lowering) const;
    OperatorPtr canonical(const PortFacts& ports) const;
    void run(Execution& io) const;
    bool operator==(const LocalResponseNormalization&) const = default;
};

}  // namespace graphstep
