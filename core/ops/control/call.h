#pragma once

#include "core/ir/attribute.h"
#include "core/ops/operator.h"

namespace graphstep {

/// A call of a function that the model defines. It is inferred afresh for each call.
struct Call {
    static constexpr std::string_view family = "Call";
    static constexpr Category category = Category::Control;

    Region body;

    void infer(Inference& facts) const;
    void run(Execution& io) const;
    bool operator==(const Call&) const = default;
};

}  // namespace graphstep
