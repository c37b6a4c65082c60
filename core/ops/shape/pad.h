#pragma once

#include "core/ops/operator.h"

namespace graphstep {

/// Adds a border, or with negative amounts takes one away.
struct Pad {
    static constexpr std::string_view family = "Pad";
    static constexpr Category category = Category::Shape;

    enum class Mode {
        Constant,
        Edge,
        Reflect,    ///< Mirrors about the outermost element.
        Symmetric,  ///< Mirrors about the edge, so the outermost element repeats.
        Wrap,
    };

    /// The amounts before each axis, then those after each.
    Operand pads;
    /// Absent means 0.
    Operand value;
    /// Absent means all.
    Operand axes;
    Mode mode = Mode::Constant;
    /// `pads` has before and after for one axis, then for the next.
    bool paired = false;

    void infer(Inference& facts) const;
    LayoutAnswer under(const LayoutQuestion& question) const;
    OperatorPtr canonical(const PortFacts& ports) const;
    void lower(Lowering& lowering) const;
    void run(Execution& io) const;
    std::string summary(const PortFacts& ports) const;
    bool operator==(const Pad&) const = default;
};

}  // namespace graphstep
