#pragma once

#include "core/ops/operator.h"

namespace graphstep {

/// `count` evenly spaced numbers from input 0 to input 1, both included.
struct Linspace {
    static constexpr std::string_view family = "Linspace";
    static constexpr Category category = Category::Constant;

    Operand count;

    void infer(Inference& facts) const;
    void run(Execution& io) const;
    bool operator==(const Linspace&) const = default;
};

}  // namespace graphstep
