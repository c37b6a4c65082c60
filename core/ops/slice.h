#pragma once

#include "core/ops/operator.h"

namespace graphstep {

/// Takes `start:end:step` along some axes. Negative bounds count from the end, and all are clamped, so the extremes of
/// int64 stand for an open bound.
struct Slice {
    static constexpr std::string_view family = "Slice";
    static constexpr Category category = Category::Shape;

    Operand starts;
    Operand ends;
    /// Absent means the first few.
    Operand axes;
    /// Absent means all 1.
    Operand steps;

    void infer(Inference& facts) const;
    LayoutAnswer under(const LayoutQuestion& question) const;
    void run(Execution& io) const;
    bool operator==(const Slice&) const = default;
};

}  // namespace graphstep
