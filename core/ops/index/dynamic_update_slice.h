#pragma once

#include "core/ops/operator.h"

namespace graphstep {

/// Writes input 1 into a copy of input 0, at a position that is clamped so that it fits.
struct DynamicUpdateSlice {
    static constexpr std::string_view family = "DynamicUpdateSlice";
    static constexpr Category category = Category::Shape;

    Operand starts;

    void infer(Inference& facts) const;
    void run(Execution& io) const;
    bool operator==(const DynamicUpdateSlice&) const = default;
};

}  // namespace graphstep
