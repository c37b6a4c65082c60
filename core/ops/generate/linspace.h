#pragma once

#include "core/ops/operator.h"

namespace graphstep {

/// `count` evenly spaced numbers from input 0 to input 1, both included.
struct EvenSpacing {
    static constexpr std::string_view family = "EvenSpacing";
    static constexpr Category category = Category::Constant;

    Operand count;

    void infer(Inference& facts) const;
    void run(Execution& io) const;
    bool operator==(const EvenSpacing&) const = default;
};

}  // namespace graphstep
