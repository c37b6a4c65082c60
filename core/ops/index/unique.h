#pragma once

#include "core/ops/operator.h"

namespace graphstep {

/// The distinct slices, where each first occurs, which of them each slice is, and how often each occurs.
struct Unique {
    static constexpr std::string_view family = "Unique";
    static constexpr Category category = Category::Shape;

    /// Absent flattens the input first.
    std::optional<Axis> axis;
    /// Otherwise they come in order of first occurrence.
    bool sorted = true;

    void infer(Inference& facts) const;
    void run(Execution& io) const;
    bool operator==(const Unique&) const = default;
};

}  // namespace graphstep
