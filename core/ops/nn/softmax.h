#pragma once

#include "core/kernels/normalization.h"
#include "core/ops/operator.h"

namespace graphstep {

/// The neighbouring axes that an operator treats as one.
struct AxisRun {
    Axis axis{-1};
    /// Whether all later axes belong to it too.
    bool throughLast = false;

    /// With extents (outer, the run, inner).
    Tensor linesOf(const Tensor& tensor) const;
    /// Throws Error if the run would be torn apart, or if it `keepsOrder` and would be reordered.
    AxisRun movedUnder(const LayoutQuestion& question, bool keepsOrder) const;
    std::string summary(const PortFacts& ports) const;
    bool operator==(const AxisRun&) const = default;
};

struct Softmax : AxisRun {
    static constexpr std::string_view family = "Softmax";
    static constexpr Category category = Category::Activation;

    kernels::SoftmaxKind kind = kernels::SoftmaxKind::Plain;
    /// Divides the input first.
    double temperature = 1;

    void infer(Inference& facts) const;
    LayoutAnswer under(const LayoutQuestion& question) const;
    OperatorPtr canonical(const PortFacts& ports) const;
    void lower(Lowering& lowering) const;
    void run(Execution& io) const;
    Dim operations(const PortFacts& ports) const;
    bool operator==(const Softmax&) const = default;
};

/// A softmax over the start of each line, as far as its length in input 1. The rest becomes 0.
struct PrefixSoftmax {
    static constexpr std::string_view family = "PrefixSoftmax";
    static constexpr Category category = Category::Activation;

    Axis axis{-1};
    double temperature = 1;

    void infer(Inference& facts) const;
    void run(Execution& io) const;
    bool operator==(const PrefixSoftmax&) const = default;
};

}  // namespace graphstep
