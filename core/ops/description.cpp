#include "core/ops/description.h"

#include "core/ops/classical/tree_ensemble.h"
#include "core/ops/composite.h"
#include "core/ops/family_sentences.h"
#include "core/ops/math/elementwise.h"
#include "core/ops/math/matmul.h"
#include "core/ops/math/reduce.h"
#include "core/ops/math/unary.h"
#include "core/ops/nn/convolution.h"
#include "core/ops/nn/normalization.h"
#include "core/ops/nn/pooling.h"
#include "core/ops/nn/softmax.h"
#include "core/ops/quantization/quantize_linear.h"
#include "core/ops/quantization/quantized_operator.h"
#include "core/ops/shape/concat.h"

#include <fmt/format.h>

namespace graphstep {
namespace {

struct FunctionWords {
    std::string_view name;
    std::string_view formula;
};

FunctionWords wordsOf(UnaryFunction function) {
    using enum kernels::UnaryFunction;
    switch (function) {
    case Abs: return {"Abs", "|x|"};
    case Neg: return {"Neg", "−x"};
    case Sign: return {"Sign", "−1, 0 or 1, by the sign of x"};
    case Square: return {"Square", "x²"};
    case Ceil: return {"Ceil", "x rounded up"};
    case Floor: return {"Floor", "x rounded down"};
    case Trunc: return {"Trunc", "x rounded toward zero"};
    case Round: return {"Round", "x rounded, with halves going to the even neighbour"};
    case RoundAway: return {"Round", "x rounded, with halves going away from zero"};
    case RoundDown: return {"Round", "x rounded, with halves going down"};
    case Relu: return {"Relu", "max(x, 0)"};
    case Not: return {"Not", "the logical negation of x"};
    case BitwiseNot: return {"BitwiseNot", "x with every bit inverted"};
    case IsNaN: return {"IsNaN", "whether x is NaN"};
    case IsInf: return {"IsInf", "whether x is infinite"};
    case IsFinite: return {"IsFinite", "whether x is neither NaN nor infinite"};
    case Clip: return {"Clip", "min(max(x, {0:g}), {1:g})"};
    case Reciprocal: return {"Reciprocal", "1 / x"};
    case Sqrt: return {"Sqrt", "√x"};
    case Rsqrt: return {"Rsqrt", "1 / √x"};
    case Cbrt: return {"Cbrt", "the cube root of x"};
    case Rcbrt: return {"Rcbrt", "1 over the cube root of x"};
    case Exp: return {"Exp", "exp(x)"};
    case Expm1: return {"Expm1", "exp(x) − 1"};
    case Log: return {"Log", "the natural logarithm of x"};
    case Log2: return {"Log2", "log₂(x)"};
    case Log10: return {"Log10", "log₁₀(x)"};
    case Log1p: return {"Log1p", "log(1 + x)"};
    case Sin: return {"Sin", "sin(x)"};
    case Cos: return {"Cos", "cos(x)"};
    case Tan: return {"Tan", "tan(x)"};
    case Asin: return {"Asin", "arcsin(x)"};
    case Acos: return {"Acos", "arccos(x)"};
    case Atan: return {"Atan", "arctan(x)"};
    case Sinh: return {"Sinh", "sinh(x)"};
    case Cosh: return {"Cosh", "cosh(x)"};
    case Tanh: return {"Tanh", "tanh(x)"};
    case Asinh: return {"Asinh", "arsinh(x)"};
    case Acosh: return {"Acosh", "arcosh(x)"};
    case Atanh: return {"Atanh", "artanh(x)"};
    case Erf: return {"Erf", "the error function erf(x)"};
    case Erfc: return {"Erfc", "1 − erf(x)"};
    case Gamma: return {"Gamma", "Γ(x)"};
    case LogGamma: return {"LogGamma", "log|Γ(x)|"};
    case Affine: return {"Affine", "{0:g}·x + {1:g}"};
    case Sigmoid: return {"Sigmoid", "1 / (1 + exp(−x))"};
    case LogSigmoid: return {"LogSigmoid", "log(sigmoid(x))"};
    case HardSigmoid: return {"HardSigmoid", "{0:g}·x + {1:g}, clamped to 0 to 1"};
    case HardSwish: return {"HardSwish", "x times (x / 6 + 0.5, clamped to 0 to 1)"};
    case Swish: return {"Swish", "x·sigmoid({0:g}·x)"};
    case Softplus: return {"Softplus", "log(1 + exp(x))"};
    case Softsign: return {"Softsign", "x / (1 + |x|)"};
    case Mish: return {"Mish", "x·tanh(log(1 + exp(x)))"};
    case Gelu: return {"Gelu", "x·(1 + erf(x / √2)) / 2"};
    case GeluTanh: return {"Gelu", "the tanh approximation of x·(1 + erf(x / √2)) / 2"};
    case LeakyRelu: return {"LeakyRelu", "{0:g}·x below zero, and x elsewhere"};
    case ThresholdedRelu: return {"ThresholdedRelu", "x above {0:g}, and 0 elsewhere"};
    case Elu: return {"Elu", "{0:g}·(exp(x) − 1) below zero, and x elsewhere"};
    case Selu: return {"Selu", "{1:g}·{0:g}·(exp(x) − 1) below zero, and {1:g}·x elsewhere"};
    case Celu: return {"Celu", "{0:g}·(exp(x / {0:g}) − 1) below zero, and x elsewhere"};
    case Shrink: return {"Shrink", "0 within {0:g} of zero, and elsewhere x moved {1:g} toward zero"};
    case ScaledTanh: return {"ScaledTanh", "{0:g}·tanh({1:g}·x)"};
    }
    return {};
}

FunctionWords wordsOf(BinaryFunction function) {
    using enum kernels::BinaryFunction;
    switch (function) {
    case Add: return {"Add", "a + b"};
    case Sub: return {"Sub", "a − b"};
    case Mul: return {"Mul", "a·b"};
    case Div: return {"Div", "a / b"};
    case FloorDiv: return {"FloorDiv", "a / b, rounded down"};
    case Mod:
    case ModOrZero: return {"Mod", "the remainder of a / b, with the sign of b"};
    case FMod: return {"Mod", "the remainder of a / b, with the sign of a"};
    case Pow: return {"Pow", "a to the power b"};
    case Min: return {"Min", "min(a, b)"};
    case Max: return {"Max", "max(a, b)"};
    case SquaredDifference: return {"SquaredDifference", "(a − b)²"};
    case Hypot: return {"Hypot", "√(a² + b²)"};
    case Atan2: return {"Atan2", "atan2(a, b)"};
    case DivOrZero: return {"Div", "a / b, or 0 where b is 0"};
    case MulOrZero: return {"Mul", "a·b, or 0 where b is 0"};
    case PRelu: return {"PRelu", "a·b where a is negative, and a elsewhere"};
    case BitwiseAnd: return {"BitwiseAnd", "a & b"};
    case BitwiseOr: return {"BitwiseOr", "a | b"};
    case BitwiseXor: return {"BitwiseXor", "a ^ b"};
    case ShiftLeft: return {"ShiftLeft", "a << b"};
    case ShiftRight: return {"ShiftRight", "a >> b"};
    case Equal: return {"Equal", "whether a = b"};
    case NotEqual: return {"NotEqual", "whether a ≠ b"};
    case Less: return {"Less", "whether a < b"};
    case LessOrEqual: return {"LessOrEqual", "whether a ≤ b"};
    case Greater: return {"Greater", "whether a > b"};
    case GreaterOrEqual: return {"GreaterOrEqual", "whether a ≥ b"};
    case And: return {"And", "a and b"};
    case Or: return {"Or", "a or b"};
    case Xor: return {"Xor", "a xor b"};
    }
    return {};
}

std::string_view wordsOf(Reduction reduction) {
    using enum kernels::Reduction;
    switch (reduction) {
    case Sum: return "sum";
    case Mean: return "mean";
    case Product: return "product";
    case Min: return "min";
    case Max: return "max";
    case L1: return "L1 norm";
    case L2: return "L2 norm";
    case SumSquare: return "sum of squares";
    case LogSum: return "log of the sum";
    case LogSumExp: return "log of the sum of exponentials";
    }
    return {};
}

template <class... Family>
FusedActivation activationAmong(const Operator& op) {
    FusedActivation found;
    ((op.as<Family>() ? found = op.as<Family>()->activation : found), ...);
    return found;
}

std::string plainDescriptionOf(const Operator& op) {
    if (const auto* trees = op.as<TreeEnsemble>(); trees && trees->forest)
        return fmt::format("{} It has {} trees with {} leaves in all, at most {} deep, over {} features.",
                           familySentence(op.family()), trees->forest->roots.size(), trees->forest->leaves,
                           trees->forest->depth, trees->forest->featureCount);
    if (const auto* composite = op.as<Composite>()) return composite->definition->sentence;
    if (const auto* unary = op.as<Unary>())
        return fmt::format("Gives, for each element x, {}.",
                           fmt::format(fmt::runtime(wordsOf(unary->function).formula), unary->alpha, unary->beta));
    if (const auto* binary = op.as<Elementwise>(); binary && binary->average)
        return "Gives the mean of its operands, element by element.";
    if (const auto* binary = op.as<Elementwise>(); binary && binary->scalar)
        return fmt::format("Gives {} for each element, where {} is {:g}.", wordsOf(binary->function).formula,
                           binary->scalarFirst ? "a" : "b", *binary->scalar);
    if (const auto* binary = op.as<Elementwise>())
        return fmt::format("Gives {} for each pair of elements a and b.", wordsOf(binary->function).formula);
    if (const auto* reduce = op.as<Reduce>())
        return fmt::format("Takes the {} over some axes.", wordsOf(reduce->reduction));
    if (const auto* pooling = op.as<Pooling>())
        return fmt::format("Takes the {} of {}, for each channel.", kindOf(op),
                           pooling->global ? "the whole image" : "each window that slides over the image");
    if (const auto* softmax = op.as<Softmax>(); softmax && softmax->kind != kernels::SoftmaxKind::Plain)
        return softmax->kind == kernels::SoftmaxKind::Log
                   ? "Gives the logarithm of the softmax along an axis."
                   : "Gives 1 for the first largest element along an axis, and 0 for the others.";
    if (const auto* quantize = op.as<Quantize>(); quantize && quantize->inverse)
        return "Turns quantized values into real ones: (q − zero point)·scale.";
    if (const auto* quantized = op.as<Quantized>())
        return descriptionOf(*quantized->inner) + " It works on quantized values.";
    return std::string(familySentence(op.family()));
}

std::string activationName(const FusedActivation& activation) {
    if (!activation) return {};
    if (activation->function != UnaryFunction::Clip) return std::string(wordsOf(activation->function).name);
    return activation->alpha == 0 && activation->beta == 6
               ? "Relu6"
               : fmt::format("Clip({:g}, {:g})", activation->alpha, activation->beta);
}

FusedActivation ownActivationOf(const Operator& op) {
    return activationAmong<Convolution, TransposedConvolution, Pooling, LpNormalization, Concat, Elementwise, Gemm,
                           Dense, Quantized>(op);
}

}  // namespace

std::string descriptionOf(const Operator& op) {
    const std::string activation = activationName(ownActivationOf(op));
    return plainDescriptionOf(op) + (activation.empty() ? "" : fmt::format(" Then it applies {}.", activation));
}

std::string_view kindOf(const Operator& op) {
    if (const auto* quantized = op.as<Quantized>()) return kindOf(*quantized->inner);
    if (const auto* unary = op.as<Unary>()) return wordsOf(unary->function).name;
    if (const auto* binary = op.as<Elementwise>()) return wordsOf(binary->function).name;
    const auto* pooling = op.as<Pooling>();
    if (!pooling) return {};
    using enum kernels::PoolKind;
    return pooling->kind == Max       ? "max"
           : pooling->kind == Average ? "average"
           : pooling->kind == Sum     ? "sum"
                                      : "Lp norm";
}

std::string fusedActivationOf(const Operator& op) {
    const auto* quantized = op.as<Quantized>();
    return quantized && !quantized->activation ? fusedActivationOf(*quantized->inner)
                                               : activationName(ownActivationOf(op));
}

}  // namespace graphstep
