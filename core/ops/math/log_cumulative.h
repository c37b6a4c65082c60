#pragma once

#include "core/ir/axis.h"
#include "core/ops/operator.h"

namespace graphstep {

/// The logarithm of the running sum of exponentials along an axis, without overflow.
struct LogCumulativeSum {
    static constexpr std::string_view family = "LogCumulativeSum";
    static constexpr Category category = Category::Arithmetic;

    Axis axis;

    void infer(Inference& facts) const;
    void run(Execution& io) const;
    bool operator==(const LogCumulativeSum&) const = default;
};

}  // namespace graphstep
