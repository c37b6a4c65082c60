#pragma once

#include "core/ops/operator.h"

namespace graphstep {

/// Broadcasts input 0 against a shape. Without `shape`, that of input 1.
struct Expand {
    static constexpr std::string_view family = "Expand";
    static constexpr Category category = Category::Shape;

    Operand shape;
    /// A 0 in `shape` keeps the input's size.
    bool zeroCopies = false;

    void infer(Inference& facts) const;
    OperatorPtr canonical(const PortFacts& ports) const;
    void lower(Lowering& lowering) const;
    void run(Execution& io) const;
    bool operator==(const Expand&) const = default;
};

/// Repeats the whole tensor along each axis.
struct Tile {
    static constexpr std::string_view family = "Tile";
    static constexpr Category category = Category::Shape;

    Operand repeats;
    /// If present, `repeats` is one number, for this axis.
    Operand axis;
    /// Leading 1s make up a difference between the rank and the number of `repeats`.
    bool alignsRanks = false;

    void infer(Inference& facts) const;
    LayoutAnswer under(const LayoutQuestion& question) const;
    void lower(Lowering& lowering) const;
    void run(Execution& io) const;
    bool operator==(const Tile&) const = default;
};

}  // namespace graphstep
