#pragma once

#include "core/ir/attribute.h"
#include "core/ops/operator.h"

namespace graphstep {

/// Runs one of two graphs. Input 0 is the condition, and any others are the graphs' arguments.
struct If {
    static constexpr std::string_view family = "If";
    static constexpr Category category = Category::Control;

    Region thenBranch;
    Region elseBranch;

    void infer(Inference& facts) const;
    void run(Execution& io) const;
    bool operator==(const If&) const = default;
};

}  // namespace graphstep
