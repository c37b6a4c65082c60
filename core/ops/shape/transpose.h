#pragma once

#include "core/ops/operator.h"

namespace graphstep {

/// Reorders the axes.
struct Transpose {
    static constexpr std::string_view family = "Transpose";
    static constexpr Category category = Category::Shape;

    /// Output axis i is input axis order[i]. Empty reverses them.
    Ints order;

    void infer(Inference& facts) const;
    Permutation permutation(int rank) const;
    LayoutAnswer under(const LayoutQuestion& question) const;
    void run(Execution& io) const;
    std::string summary(const PortFacts& ports) const;
    bool operator==(const Transpose&) const = default;
};

/// Exchanges two axes.
struct SwapAxes {
    static constexpr std::string_view family = "SwapAxes";
    static constexpr Category category = Category::Shape;

    Axis first;
    Axis second;

    void infer(Inference& facts) const;
    void run(Execution& io) const;
    bool operator==(const SwapAxes&) const = default;
};

}  // namespace graphstep
