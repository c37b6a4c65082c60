#pragma once

#include "core/ops/operator.h"

namespace graphstep {

/// Keeps the slices of input 0 for which input 1 is true.
struct Compress {
    static constexpr std::string_view family = "Compress";
    static constexpr Category category = Category::Shape;

    /// Absent flattens the input first.
    std::optional<Axis> axis;

    void infer(Inference& facts) const;
    void run(Execution& io) const;
    bool operator==(const Compress&) const = default;
};

/// States all of the result's shape but the size along the axis, which it gives. Nothing while the rank is unknown.
std::optional<int> inferSelectedSlices(Inference& facts, std::optional<Axis> axis);

/// The data, flattened if there is no axis, and the axis to select along.
std::pair<Tensor, int> slicedInput(const Tensor& data, std::optional<Axis> axis);

}  // namespace graphstep
