#pragma once

#include "core/ops/math/unary.h"

namespace graphstep {

/// activation(gate) * value, for two inputs of one shape: SwiGLU and GeGLU.
struct GatedActivation {
    static constexpr std::string_view family = "GatedActivation";
    static constexpr Category category = Category::Activation;

    UnaryFunction function = UnaryFunction::Swish;
    double alpha = 1;

    void infer(Inference& facts) const;
    LayoutAnswer under(const LayoutQuestion& question) const;
    void lower(Lowering& lowering) const;
    Dim operations(const PortFacts& ports) const;
    bool operator==(const GatedActivation&) const = default;
};

}  // namespace graphstep
