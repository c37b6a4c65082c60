#pragma once

#include "core/ops/operator.h"

namespace graphstep {

/// NumPy's basic indexing. Entry i of the three lists is `start:end:step`, unless bit i of a mask makes it something
/// else. Axes after the last entry are taken whole.
struct StridedSlice {
    static constexpr std::string_view family = "StridedSlice";
    static constexpr Category category = Category::Shape;

    Operand starts;
    Operand ends;
    Operand steps;
    std::int64_t openStartMask = 0;
    std::int64_t openEndMask = 0;
    /// `...`, which stands for as many whole axes as are needed.
    std::int64_t ellipsisMask = 0;
    /// `None`, a new axis of size 1.
    std::int64_t newAxisMask = 0;
    /// The one index `start`, which drops the axis.
    std::int64_t indexMask = 0;
    /// Each end is counted from its start.
    bool relativeEnds = false;

    void infer(Inference& facts) const;
    LayoutAnswer under(const LayoutQuestion& question) const;
    void lower(Lowering& lowering) const;
    void run(Execution& io) const;
    std::string summary(const PortFacts& ports) const;
    bool operator==(const StridedSlice&) const = default;
};

}  // namespace graphstep
