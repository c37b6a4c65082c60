#pragma once

#include "core/ops/operator.h"

namespace graphstep {

/// A matrix shaped like input 0, with ones on one diagonal.
struct EyeLike {
    static constexpr std::string_view family = "EyeLike";
    static constexpr Category category = Category::Constant;

    /// Above the main one.
    std::int64_t diagonal = 0;
    /// Unknown means the input's.
    DType dtype = DType::Unknown;

    void infer(Inference& facts) const;
    void run(Execution& io) const;
    bool operator==(const EyeLike&) const = default;
};

/// Keeps a triangle of each matrix in the last two axes, and zeroes the rest.
struct Triangle {
    static constexpr std::string_view family = "Triangle";
    static constexpr Category category = Category::Shape;

    /// The last one kept, counted above the main one. Absent means 0.
    Operand diagonal;
    bool upper = true;

    void infer(Inference& facts) const;
    void run(Execution& io) const;
    bool operator==(const Triangle&) const = default;
};

/// Keeps a band around the main diagonal of each matrix in the last two axes, and zeroes the rest.
struct Band {
    static constexpr std::string_view family = "Band";
    static constexpr Category category = Category::Shape;

    /// How many diagonals are kept on each side. A negative number keeps all.
    Operand below;
    Operand above;

    void infer(Inference& facts) const;
    void run(Execution& io) const;
    bool operator==(const Band&) const = default;
};

}  // namespace graphstep
