#pragma once

#include "core/ir/attribute.h"
#include "core/ops/operator.h"

namespace graphstep {

/// Repeats a graph while a condition holds, at most a number of times. The inputs are the first state. The body takes
/// the iteration, the condition and the state, and gives the condition, the next state and values to stack.
struct Loop {
    static constexpr std::string_view family = "Loop";
    static constexpr Category category = Category::Control;

    Region body;
    Operand limit;
    Operand condition;

    void infer(Inference& facts) const;
    void run(Execution& io) const;
    bool operator==(const Loop&) const = default;
};

/// Applies `body` to the state for as long as `condition` holds for the state.
struct While {
    static constexpr std::string_view family = "While";
    static constexpr Category category = Category::Control;

    Region condition;
    Region body;

    void infer(Inference& facts) const;
    void run(Execution& io) const;
    bool operator==(const While&) const = default;
};

}  // namespace graphstep
