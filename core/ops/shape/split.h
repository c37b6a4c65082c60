#pragma once

#include "core/ops/operator.h"

namespace graphstep {

/// Cuts a tensor along one axis, into a part for each output. The parts are equal unless `sizes` or `cuts` is given.
struct Split {
    static constexpr std::string_view family = "Split";
    static constexpr Category category = Category::Shape;

    enum class DropAxis { Never, Always, IfOne };

    Axis axis;
    /// One may be -1, for whatever is left.
    Operand sizes;
    /// Where each part after the first begins.
    Ints cuts;
    /// The number of outputs, if the file states it.
    std::optional<std::int64_t> parts;
    /// Equal parts round up, and the last takes what is left.
    bool lastMayBeSmaller = false;
    /// Whether equal parts lose the axis, which must then have size 1 in them.
    DropAxis dropAxis = DropAxis::Never;

    void infer(Inference& facts) const;
    LayoutAnswer under(const LayoutQuestion& question) const;
    OperatorPtr canonical(const PortFacts& ports) const;
    void lower(Lowering& lowering) const;
    void run(Execution& io) const;
    std::string summary(const PortFacts& ports) const;
    bool operator==(const Split&) const = default;
};

}  // namespace graphstep
