#pragma once

#include "core/ops/operator.h"

namespace graphstep {

/// Makes, tests or opens a value that may be empty. Its fact is that of the element, if there is one; an empty one runs
/// as no tensor.
struct OptionalValue {
    static constexpr std::string_view family = "OptionalValue";
    static constexpr Category category = Category::Control;

    enum class Action { Make, Test, Open };

    Action action = Action::Make;

    void infer(Inference& facts) const;
    void run(Execution& io) const;
    bool operator==(const OptionalValue&) const = default;
};

}  // namespace graphstep
