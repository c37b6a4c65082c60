#pragma once

#include "core/ops/inference.h"

namespace graphstep {

/// The coordinates of the elements that are not zero, an axis a row.
struct NonZero {
    static constexpr std::string_view family = "NonZero";
    static constexpr Category category = Category::Shape;

    /// An element a row instead, and an axis a column.
    bool rowPerElement = false;

    void infer(Inference& facts) const;
    void lower(Lowering& lowering) const;
    void run(Execution& io) const;
    bool operator==(const NonZero&) const = default;
};

/// In row-major order.
Ints nonZeroPositions(const Tensor& tensor);

/// Equates `count` with the number of flags that are set, or with a fresh symbol if only a run can tell.
void countNonZeros(Inference& facts, const Size& count, const Port& flags, std::string_view label,
                   std::string_view reason);

}  // namespace graphstep
