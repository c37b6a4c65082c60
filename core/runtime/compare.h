#pragma once

#include "core/ir/layout.h"
#include "core/ir/tensor.h"
#include "core/kernels/statistics.h"

namespace graphstep {

/// A float may be off by `absolute` plus `relative` times its local scale; see forEachWithLocalScale(). Other types
/// must be equal.
struct Tolerance {
    double relative = 1e-3;
    double absolute = 1e-5;
};

struct TensorComparison {
    /// How they differ, for people. Empty if they agree.
    std::string problem;
    /// None if the shapes differ or the elements are not numbers. Positions are in the expected tensor's order.
    std::optional<kernels::Difference> difference;
    /// The elements that are NaN on both sides, or the same infinity, and all others. The former prove nothing.
    std::int64_t nans = 0;
    std::int64_t infinities = 0;
    std::int64_t compared = 0;

    /// No difference was found. See also conclusive().
    bool agrees() const { return problem.empty(); }
    /// False if they agree only because they are empty, mostly NaN, or have no finite element.
    bool conclusive() const { return !agrees() || (compared > 0 && compared >= nans); }
    /// What both sides are if this is not conclusive, such as "empty" or "all NaN".
    std::string inconclusiveText() const;
};

/// `change` is how `actual` was re-laid-out from the layout that `expected` has.
TensorComparison compareTensors(const Tensor& actual, const Tensor& expected, const Tolerance& tolerance = {},
                                const LayoutChange& change = {});

}  // namespace graphstep
