#pragma once

#include "core/ops/operator.h"

namespace graphstep {

/// Reads the same elements, in the same order, under another shape.
struct Reshape {
    static constexpr std::string_view family = "Reshape";
    static constexpr Category category = Category::Shape;

    /// What the entries of `shape` below 1 mean. One -1 always stands for whatever is left.
    enum class Codes {
        Plain,       ///< 0 is an empty axis.
        ZeroCopies,  ///< 0 copies the input's size at the same place.
        /// A cursor walks the input: 0 copies a size, -2 all the rest, -3 joins two, and -4 splits one into the next
        /// two entries.
        Cursor,
    };

    Operand shape;
    Codes codes = Codes::Plain;
    /// Matches the codes with the input's axes from the last one.
    bool fromEnd = false;

    void infer(Inference& facts) const;
    LayoutAnswer under(const LayoutQuestion& question) const;
    OperatorPtr canonical(const PortFacts& ports) const;
    void lower(Lowering& lowering) const;
    void run(Execution& io) const;
    bool operator==(const Reshape&) const = default;
};

/// For the canonical form of an operator that only changes the shape: the Reshape to a constant target that does the
/// same to these inputs, with as few codes as can be. Null if there is none.
OperatorPtr constantReshapeLike(const Operator& op, const PortFacts& ports);

/// Makes a matrix: the axes before `axis` are its rows, and the rest its columns. `axis` may equal the rank.
struct Flatten {
    static constexpr std::string_view family = "Flatten";
    static constexpr Category category = Category::Shape;

    Axis axis{1};

    void infer(Inference& facts) const;
    LayoutAnswer under(const LayoutQuestion& question) const;
    OperatorPtr canonical(const PortFacts& ports) const;
    void lower(Lowering& lowering) const;
    void run(Execution& io) const;
    bool operator==(const Flatten&) const = default;
};

}  // namespace graphstep
