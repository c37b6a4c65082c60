#pragma once

#include "core/ops/operator.h"

namespace graphstep {

/// A window that is a sum of cosines, such as Hann's: term k is coefficients[k] * cos(2 pi k n / period).
struct CosineWindow {
    static constexpr std::string_view family = "CosineWindow";
    static constexpr Category category = Category::Constant;

    Reals coefficients;
    Operand size;
    /// The period is the size, and otherwise one less.
    bool periodic = true;
    DType dtype = DType::Float32;

    void infer(Inference& facts) const;
    void run(Execution& io) const;
    bool operator==(const CosineWindow&) const = default;
};

}  // namespace graphstep
