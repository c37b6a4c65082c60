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

/// Keeps a range of diagonals of each matrix in the last two axes, and zeroes the rest. With one bound it is a
/// triangle.
struct Band {
    static constexpr std::string_view family = "Band";
    static constexpr Category category = Category::Shape;

    /// The first and last diagonal kept, where the main one is 0 and those above it are positive. Absent is no bound.
    Operand first;
    Operand last;
    /// Each bound is instead a distance from the main diagonal, and a negative one is no bound.
    bool boundsAreDistances = false;

    void infer(Inference& facts) const;
    void lower(Lowering& lowering) const;
    void run(Execution& io) const;
    bool operator==(const Band&) const = default;
};

}  // namespace graphstep
