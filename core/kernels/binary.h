#pragma once

#include "core/kernels/view.h"

namespace graphstep::kernels {

/// Integers wrap, and an integer divided by zero is 0. Min and Max keep NaN.
enum class BinaryFunction {
    Add,
    Sub,
    Mul,
    Div,  ///< Integers round toward zero.
    FloorDiv,
    Mod,        ///< Has the divisor's sign.
    FMod,       ///< Has the dividend's sign.
    ModOrZero,  ///< Mod, but 0 where b is 0.
    Pow,
    Min,
    Max,
    SquaredDifference,
    Hypot,
    Atan2,
    DivOrZero,  ///< 0 where b is 0, whatever a is.
    MulOrZero,  ///< 0 where b is 0, whatever a is.
    PRelu,      ///< a < 0 ? a * b : a
    BitwiseAnd,
    BitwiseOr,
    BitwiseXor,
    ShiftLeft,
    ShiftRight,
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    And,
    Or,
    Xor,
};

/// Whether the result is a truth value.
constexpr bool isPredicate(BinaryFunction function) {
    return function >= BinaryFunction::Equal;
}

/// Broadcasts both operands to the output as NumPy does. Takes any real types and converts the result to the output's.
/// The output may be an operand of the same type and extents.
void binary(BinaryFunction function, const View& a, const View& b, const Target& output);

/// `condition ? whenTrue : whenFalse`, broadcast. Both choices have the output's type.
void where(const View& condition, const View& whenTrue, const View& whenFalse, const Target& output);

}  // namespace graphstep::kernels
