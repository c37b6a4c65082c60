#pragma once

#include "core/kernels/cast.h"
#include "core/ops/operator.h"

namespace graphstep {

/// Converts each element to another type.
struct Cast {
    static constexpr std::string_view family = "Cast";
    static constexpr Category category = Category::Arithmetic;

    /// Unknown takes the type of input 1.
    DType to = DType::Unknown;
    bool saturate = true;
    kernels::ExponentRounding rounding = kernels::ExponentRounding::Up;
    /// Keeps each element's bits instead of its value.
    bool reinterprets = false;
    /// A float beyond the range of an integer type becomes the nearer end of it, and NaN the upper end.
    bool clampsToIntegers = false;

    void infer(Inference& facts) const;
    LayoutAnswer under(const LayoutQuestion& question) const;
    OperatorPtr canonical(const PortFacts& ports) const;
    void lower(Lowering& lowering) const;
    void run(Execution& io) const;
    std::string summary(const PortFacts& ports) const;
    bool operator==(const Cast&) const = default;
};

}  // namespace graphstep
