#pragma once

#include "core/ir/layout.h"
#include "core/ir/tensor.h"
#include "core/kernels/statistics.h"

namespace graphstep {

/// A float may be off by `absolute` plus `relative` times the largest size among the expected elements, since rounding
/// errors follow the terms of a sum and not its result. Other types must be equal.
struct Tolerance {
    double relative = 1e-3;
    double absolute = 1e-5;
};

struct TensorComparison {
    /// How they differ, for people. Empty if they agree.
    std::string problem;
    /// None if the shapes differ or the elements are not numbers. Positions are in the expected tensor's order.
    std::optional<kernels::Difference> difference;

    bool agrees() const { return problem.empty(); }
};

/// `change` is how `actual` was re-laid-out from the layout that `expected` has.
TensorComparison compareTensors(const Tensor& actual, const Tensor& expected, const Tolerance& tolerance = {},
                                const LayoutChange& change = {});

}  // namespace graphstep
