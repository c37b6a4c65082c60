#pragma once

#include "core/ops/operator.h"

namespace graphstep {

/// Adds an axis of `depth` entries, of which the one at each index in input 0 is on.
struct OneHot {
    static constexpr std::string_view family = "OneHot";
    static constexpr Category category = Category::Shape;

    Operand depth;
    /// Off, then on. Its type is the result's.
    Operand values;
    Axis axis{-1};
    /// Otherwise a negative index turns nothing on.
    bool negativeCountsFromEnd = true;
    /// In place of `values`.
    Operand on;
    Operand off;

    void infer(Inference& facts) const;
    void lower(Lowering& lowering) const;
    void run(Execution& io) const;
    bool operator==(const OneHot&) const = default;
};

}  // namespace graphstep
