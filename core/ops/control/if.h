#pragma once

#include "core/ir/attribute.h"
#include "core/ops/operator.h"

namespace graphstep {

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

}  // namespace graphstep
