#pragma once

#include "core/ops/operator.h"

namespace graphstep {

/// Drops axes of size 1.
struct Squeeze {
    static constexpr std::string_view family = "Squeeze";
    static constexpr Category category = Category::Shape;

    /// Absent or empty means all that have size 1.
    Operand axes;
    /// Gives a list of one element instead of a scalar.
    bool keepsOneAxis = false;

    void infer(Inference& facts) const;
    LayoutAnswer under(const LayoutQuestion& question) const;
    OperatorPtr canonical(const PortFacts& ports) const;
    void lower(Lowering& lowering) const;
    void run(Execution& io) const;
    bool operator==(const Squeeze&) const = default;
};

/// Inserts axes of size 1.
struct Unsqueeze {
    static constexpr std::string_view family = "Unsqueeze";
    static constexpr Category category = Category::Shape;

    /// Places in the result.
    Operand axes;

    void infer(Inference& facts) const;
    OperatorPtr canonical(const PortFacts& ports) const;
    void lower(Lowering& lowering) const;
    void run(Execution& io) const;
    bool operator==(const Unsqueeze&) const = default;
};

}  // namespace graphstep
