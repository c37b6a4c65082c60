#pragma once

#include "core/ops/operator.h"

namespace graphstep {

/// Writes input 1 into a copy of input 0, from a position that is moved back until it fits.
struct BoxUpdate {
    static constexpr std::string_view family = "BoxUpdate";
    static constexpr Category category = Category::Shape;

    Operand starts;

    void infer(Inference& facts) const;
    void run(Execution& io) const;
    bool operator==(const BoxUpdate&) const = default;
};

}  // namespace graphstep
