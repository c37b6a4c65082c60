#pragma once

#include "core/ops/operator.h"

namespace graphstep {

/// Reorders the axes.
struct Transpose {
    static constexpr std::string_view family = "Transpose";
    static constexpr Category category = Category::Shape;

    /// Output axis i is input axis order[i]. Empty reverses them.
    Ints order;
    /// In place of `order`: two axes that change places, at any rank.
    std::optional<std::pair<Axis, Axis>> swapped;

    void infer(Inference& facts) const;
    Permutation permutation(int rank) const;
    LayoutAnswer under(const LayoutQuestion& question) const;
    OperatorPtr canonical(const PortFacts& ports) const;
    void run(Execution& io) const;
    std::string summary(const PortFacts& ports) const;
    bool operator==(const Transpose&) const = default;
};

}  // namespace graphstep
