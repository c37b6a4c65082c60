#pragma once

#include "core/ops/operator.h"

namespace graphstep {

/// Shifts the elements along some axes. Those that fall off one end come back at the other.
struct Roll {
    static constexpr std::string_view family = "Roll";
    static constexpr Category category = Category::Shape;

    /// One for each of `axes`, which may repeat.
    Operand shifts;
    Operand axes;

    void infer(Inference& facts) const;
    LayoutAnswer under(const LayoutQuestion& question) const;
    void run(Execution& io) const;
    bool operator==(const Roll&) const = default;
};

}  // namespace graphstep
