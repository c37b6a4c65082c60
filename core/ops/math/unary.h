#pragma once

#include "core/kernels/unary.h"
#include "core/ops/operator.h"

namespace graphstep {

using kernels::UnaryFunction;

/// Applies one function to each element. UnaryFunction says what `alpha` and `beta` mean.
struct Unary {
    static constexpr std::string_view family = "Unary";

    UnaryFunction function = UnaryFunction::Relu;
    double alpha = 0;
    double beta = 0;
    /// Not, IsNaN, IsInf and IsFinite give 1 and 0 in the input's type, instead of booleans.
    bool numericTruth = false;

    Category category() const;
    void infer(Inference& facts) const;
    LayoutAnswer under(const LayoutQuestion& question) const;
    OperatorPtr canonical(const PortFacts& ports) const;
    void lower(Lowering& lowering) const;
    void run(Execution& io) const;
    Dim operations(const PortFacts& ports) const;
    bool operator==(const Unary&) const = default;
};

/// Limits each element to a range. Either bound may be absent, and where they cross the upper one wins.
struct Clip {
    static constexpr std::string_view family = "Clip";
    static constexpr Category category = Category::Activation;

    Operand min;
    Operand max;

    void infer(Inference& facts) const;
    LayoutAnswer under(const LayoutQuestion& question) const;
    OperatorPtr canonical(const PortFacts& ports) const;
    void lower(Lowering& lowering) const;
    void run(Execution& io) const;
    Dim operations(const PortFacts& ports) const;
    std::string summary(const PortFacts& ports) const;
    bool operator==(const Clip&) const = default;
};

}  // namespace graphstep
