#pragma once

#include "core/ops/operator.h"

namespace graphstep {

/// A scatter in which each element becomes the mean of itself and its updates. Integers round down.
struct ScatterMean {
    static constexpr std::string_view family = "ScatterMean";
    static constexpr Category category = Category::Arithmetic;

    /// With an axis the indices are as for ScatterElements, and without one as for ScatterND.
    std::optional<Axis> axis;

    void infer(Inference& facts) const;
    void run(Execution& io) const;
    bool operator==(const ScatterMean&) const = default;
};

}  // namespace graphstep
