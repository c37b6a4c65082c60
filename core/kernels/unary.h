#pragma once

#include "core/kernels/view.h"

namespace graphstep::kernels {

/// A comment gives the formula where a function reads `alpha` or `beta`, or its name leaves room for doubt.
enum class UnaryFunction {
    Abs,
    Neg,
    Sign,
    Square,
    Ceil,
    Floor,
    Trunc,
    Round,      ///< Halves go to the even neighbour.
    RoundAway,  ///< Halves go away from zero.
    RoundDown,  ///< Halves go toward minus infinity.
    Relu,
    Not,  ///< x == 0
    BitwiseNot,
    IsNaN,
    IsInf,  ///< Counts +inf unless alpha is 0, and -inf unless beta is 0.
    IsFinite,
    Clip,  ///< min(max(x, alpha), beta)
    Reciprocal,
    Sqrt,
    Rsqrt,
    Cbrt,
    Rcbrt,
    Exp,
    Expm1,
    Log,
    Log2,
    Log10,
    Log1p,
    Sin,
    Cos,
    Tan,
    Asin,
    Acos,
    Atan,
    Sinh,
    Cosh,
    Tanh,
    Asinh,
    Acosh,
    Atanh,
    Erf,
    Erfc,
    Gamma,
    LogGamma,
    Affine,  ///< alpha * x + beta
    Sigmoid,
    LogSigmoid,
    HardSigmoid,  ///< clamp(alpha * x + beta, 0, 1)
    HardSwish,    ///< x * clamp(x / 6 + 0.5, 0, 1)
    Swish,        ///< x * sigmoid(alpha * x)
    Softplus,
    Softsign,
    Mish,
    Gelu,
    GeluTanh,
    LeakyRelu,        ///< x < 0 ? alpha * x : x
    ThresholdedRelu,  ///< x > alpha ? x : 0
    Elu,              ///< x < 0 ? alpha * (exp(x) - 1) : x
    Selu,             ///< beta * Elu(x)
    Celu,             ///< x < 0 ? alpha * (exp(x / alpha) - 1) : x
    Shrink,           ///< x < -alpha ? x + beta : x > alpha ? x - beta : 0
    ScaledTanh,       ///< alpha * tanh(beta * x)
};

/// Takes any real types and converts the result to the output's. The output may be the input.
void unary(UnaryFunction function, const View& input, const Target& output, double alpha = 0, double beta = 0);

}  // namespace graphstep::kernels
