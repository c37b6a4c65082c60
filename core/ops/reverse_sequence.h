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

}  // namespace graphstep
