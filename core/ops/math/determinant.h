#pragma once

#include "core/ops/operator.h"

namespace graphstep {

/// Of each square matrix on the last two axes.
struct Determinant {
    static constexpr std::string_view family = "Determinant";
    static constexpr Category category = Category::Arithmetic;

    void infer(Inference& facts) const;
    void run(Execution& io) const;
    bool operator==(const Determinant&) const = default;
};

}  // namespace graphstep
