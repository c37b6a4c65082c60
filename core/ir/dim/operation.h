#pragma once

#include "core/ir/dim/dim.h"

namespace graphstep {

/// The outermost step of a size's expression, for code that has a graph compute it.
struct DimOperation {
    enum class Kind { Add, Subtract, Multiply, FloorDivide, Min, Max };

    Kind kind = Kind::Add;
    Dim left;
    Dim right;
};

/// Nothing for a number, a symbol or an unknown size.
std::optional<DimOperation> outermostOperation(const Dim& dim);

}  // namespace graphstep
