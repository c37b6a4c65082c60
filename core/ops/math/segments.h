#pragma once

#include "core/kernels/indexing.h"
#include "core/ops/operator.h"

namespace graphstep {

/// Folds the slices of input 0 that have the same number in input 1 into one slice each. A negative number drops its
/// slice.
struct SegmentReduce {
    static constexpr std::string_view family = "SegmentReduce";
    static constexpr Category category = Category::Pooling;

    kernels::Merge merge = kernels::Merge::Add;
    /// How many slices the result has. If absent, the numbers are a sorted list whose last one tells, and the
    /// minimum or maximum of an empty segment is 0.
    Operand count;

    void infer(Inference& facts) const;
    void run(Execution& io) const;
    bool operator==(const SegmentReduce&) const = default;
};

}  // namespace graphstep
