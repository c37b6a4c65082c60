#pragma once

#include "core/ops/operator.h"
#include "core/ops/size.h"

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
    /// In place of `ends`, for every axis. Nothing is then clamped: the slice must fit, and -1 runs to the end.
    Operand sizes;

    void infer(Inference& facts) const;
    LayoutAnswer under(const LayoutQuestion& question) const;
    OperatorPtr canonical(const PortFacts& ports) const;
    void lower(Lowering& lowering) const;
    void run(Execution& io) const;
    bool operator==(const Slice&) const = default;
};

/// Reverses the order of the elements along some axes.
struct Reverse {
    static constexpr std::string_view family = "Reverse";
    static constexpr Category category = Category::Shape;

    Operand axes;

    void infer(Inference& facts) const;
    LayoutAnswer under(const LayoutQuestion& question) const;
    void lower(Lowering& lowering) const;
    void run(Execution& io) const;
    bool operator==(const Reverse&) const = default;
};

/// Where a slice's bound falls on an axis, between `first` and `last`. A negative one counts from the end.
Size clampedBound(const Size& bound, const Size& extent, const Size& first, const Size& last);
/// How many steps lead from one such place up to, and without, another.
Size stepsBetween(const Size& from, const Size& to, const Size& step, bool isForward, const Size& extent);

}  // namespace graphstep
