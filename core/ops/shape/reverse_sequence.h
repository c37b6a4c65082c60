#pragma once

#include "core/ops/operator.h"

namespace graphstep {

/// Reverses the start of each sequence in input 0, as far as its length in input 1. Without lengths, all of it.
struct ReverseSequence {
    static constexpr std::string_view family = "ReverseSequence";
    static constexpr Category category = Category::Shape;

    Axis batchAxis{1};
    Axis timeAxis{0};

    void infer(Inference& facts) const;
    void run(Execution& io) const;
    bool operator==(const ReverseSequence&) const = default;
};

/// Works on a batch of sequences, whose steps and items are the first two axes. Input 1 holds their lengths; without it
/// they are all whole.
struct SequenceSteps {
    static constexpr std::string_view family = "SequenceSteps";
    static constexpr Category category = Category::Shape;

    enum class Action { Mask, TakeLast, Reverse };

    Action action = Action::Mask;
    Axis stepAxis;
    /// What Mask puts past a sequence's end.
    double filler = 0;

    void infer(Inference& facts) const;
    void run(Execution& io) const;
    bool operator==(const SequenceSteps&) const = default;
};

}  // namespace graphstep
