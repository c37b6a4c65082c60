#pragma once

#include "core/ir/attribute.h"
#include "core/ops/operator.h"

namespace graphstep {

/// A run gives up on a loop after this many turns.
constexpr std::int64_t maxLoopIterations = 1'000'000;

/// Runs one of two graphs. Input 0 is the condition, and any others are the graphs' arguments.
struct Branch {
    static constexpr std::string_view family = "Branch";
    static constexpr Category category = Category::Control;

    Region whenTrue;
    Region whenFalse;

    void infer(Inference& facts) const;
    void run(Execution& io) const;
    bool operator==(const Branch&) const = default;
};

/// Repeats a graph while a condition holds, at most a number of times. The inputs are the first state. The body takes
/// the turn, the condition and the state, and gives the condition, the next state and values to stack.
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

/// Replaces the state with what `body` makes of it, for as long as `condition` holds for it.
struct While {
    static constexpr std::string_view family = "While";
    static constexpr Category category = Category::Control;

    Region condition;
    Region body;

    void infer(Inference& facts) const;
    void run(Execution& io) const;
    bool operator==(const While&) const = default;
};

/// Runs a graph along an axis of the last inputs. The body takes the state and one item of each, and gives the next
/// state and values to stack.
struct Scan {
    static constexpr std::string_view family = "Scan";
    static constexpr Category category = Category::Control;

    Region body;
    int scannedInputs = 0;
    /// One for each scanned input or stacked output. Empty means axis 0, forward.
    Ints inputAxes;
    Ints inputsReversed;
    Ints outputAxes;
    Ints outputsReversed;
    /// Every port has a batch axis first, and each member of the batch is scanned by itself.
    bool batched = false;
    Operand lengths;  ///< Of each member of the batch.

    void infer(Inference& facts) const;
    void run(Execution& io) const;
    bool operator==(const Scan&) const = default;
};

}  // namespace graphstep
