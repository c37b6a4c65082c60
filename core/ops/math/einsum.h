#pragma once

#include "core/ops/operator.h"

namespace graphstep {

/// Sums of products in Einstein's notation, such as "bij,bjk->bik", with NumPy's ellipsis and implicit output.
struct Einsum {
    static constexpr std::string_view family = "Einsum";
    static constexpr Category category = Category::Layer;

    std::string equation;

    void infer(Inference& facts) const;
    void lower(Lowering& lowering) const;
    void run(Execution& io) const;
    Dim operations(const PortFacts& ports) const;
    std::string summary(const PortFacts&) const { return equation; }
    bool operator==(const Einsum&) const = default;
};

}  // namespace graphstep
