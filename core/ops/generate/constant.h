#pragma once

#include "core/ir/weight.h"
#include "core/ops/operator.h"

namespace graphstep {

/// A tensor held by a node instead of beside the graph.
struct Constant {
    static constexpr std::string_view family = "Constant";
    static constexpr Category category = Category::Constant;

    WeightPtr value;

    void infer(Inference& facts) const;
    void run(Execution& io) const;
    bool operator==(const Constant&) const = default;
};

/// A weight's type and shape, and its elements if it is small enough to matter to a shape.
Fact factOfWeight(const Weight& weight);

}  // namespace graphstep
