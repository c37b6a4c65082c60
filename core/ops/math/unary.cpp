#include "core/ops/math/unary.h"

#include "core/kernels/cast.h"
#include "core/ops/element_arithmetic.h"
#include "core/ops/pointwise.h"

#include "core/ops/lowering.h"
#include "core/ops/shape/expand.h"
#include <cmath>
#include <numbers>

namespace graphstep {
namespace {

using kernels::BinaryFunction;

bool givesTruth(UnaryFunction function) {
    using enum UnaryFunction;
    return function == Not || function == IsNaN || function == IsInf || function == IsFinite;
}

void followUnaryContents(UnaryFunction function, Inference& facts) {
    constexpr std::string_view reason = "the function is applied to each element";
    const Port input = facts.input(0);
    if (!input.fact().contents || !facts.followsContents(facts.output())) return;
    if (holdsSizes(input.dtype())) {
        Sizes sizes = *input.integers();
        for (Size& size : sizes) size = appliedToSize(function, size);
        facts.setContents(facts.output(), sizes, reason);
    } else if (isFloat(input.dtype()) && !input.fact().exact()) {
        std::vector<Element> elements = *input.elements();
        for (Element& element : elements) element = FloatArithmetic(facts, input.dtype()).applied(function, element);
        facts.setContents(facts.output(), elements, reason);
    }
}

/// The function from others that more formats have. No id if there is no such way.
ValueId composedFunction(const Unary& op, Lowering& lowering, ValueId x) {
    using enum UnaryFunction;
    using B = BinaryFunction;
    const auto of = [&](UnaryFunction function, ValueId value, double alpha = 0, double beta = 0) {
        return lowering.unary(function, value, alpha, beta);
    };
    const auto times = [&](ValueId factor) { return lowering.binary(B::Mul, x, factor); };
    const auto oneOver = [&](ValueId value) { return lowering.binary(B::Div, lowering.number(1, x), value); };
    const auto belowZero = [&] { return lowering.binary(B::Min, x, 0.0); };
    const auto plusRelu = [&](ValueId negative) { return lowering.binary(B::Add, negative, of(Relu, x)); };
    switch (op.function) {
    case Affine: {
        const ValueId scaled = op.alpha == 1 ? x : lowering.binary(B::Mul, x, op.alpha);
        return op.beta == 0 ? scaled : lowering.binary(B::Add, scaled, op.beta);
    }
    case Reciprocal: return oneOver(x);
    case Rsqrt: return oneOver(of(Sqrt, x));
    case Rcbrt: return oneOver(of(Cbrt, x));
    case Cbrt: return lowering.binary(B::Mul, of(Sign, x), lowering.binary(B::Pow, of(Abs, x), 1.0 / 3));
    case Log2: return lowering.scale(of(Log, x), std::numbers::log2e);
    case Log10: return lowering.scale(of(Log, x), std::numbers::log10e);
    case HardSigmoid: return of(Clip, of(Affine, x, op.alpha, op.beta), 0, 1);
    case HardSwish: return times(of(HardSigmoid, x, 1.0 / 6, 0.5));
    case Swish: return times(of(Sigmoid, lowering.scale(x, op.alpha)));
    case Softplus: return plusRelu(of(Log, of(Affine, of(Exp, of(Neg, of(Abs, x))), 1, 1)));
    case LogSigmoid: return of(Neg, of(Softplus, of(Neg, x)));
    case Softsign: return lowering.binary(B::Div, x, of(Affine, of(Abs, x), 1, 1));
    case Mish: return times(of(Tanh, of(Softplus, x)));
    case Gelu: return times(of(Affine, of(Erf, lowering.scale(x, std::numbers::sqrt2 / 2)), 0.5, 0.5));
    case GeluTanh: {
        const double root = std::sqrt(2 / std::numbers::pi);
        return times(of(Affine, of(Tanh, times(of(Affine, times(x), 0.044715 * root, root))), 0.5, 0.5));
    }
    case LeakyRelu: return plusRelu(lowering.scale(belowZero(), op.alpha));
    case Elu:
        return plusRelu(op.alpha == 1 ? of(Affine, of(Exp, belowZero()), 1, -1)
                                      : lowering.scale(of(Elu, belowZero(), 1), op.alpha));
    case Selu: return lowering.scale(of(Elu, x, op.alpha), op.beta);
    case Celu: return op.alpha > 0 ? lowering.scale(of(Elu, lowering.scale(x, 1 / op.alpha), 1), op.alpha) : ValueId();
    case Tan: return lowering.binary(B::Div, of(Sin, x), of(Cos, x));
    case Cosh: return lowering.scale(lowering.binary(B::Add, of(Exp, x), of(Exp, of(Neg, x))), 0.5);
    case Sinh: return lowering.binary(B::Mul, of(Tanh, x), of(Cosh, x));
    case Atan: return lowering.binary(B::Atan2, x, lowering.add(Expand{}, {lowering.number(1, x), x}));
    case Trunc: return lowering.binary(B::Mul, of(Sign, x), of(Floor, of(Abs, x)));
    case IsNaN: return op.numericTruth ? ValueId() : lowering.binary(B::NotEqual, x, x);
    case IsFinite: return op.numericTruth ? ValueId() : lowering.binary(B::Less, of(Abs, x), HUGE_VAL);
    case IsInf:
        if (op.numericTruth || (op.alpha == 0 && op.beta == 0)) return {};
        return lowering.binary(B::Equal, op.alpha != 0 && op.beta != 0 ? of(Abs, x) : x,
                               op.alpha != 0 ? HUGE_VAL : -HUGE_VAL);
    case ThresholdedRelu:
        return lowering.add(Where{}, {lowering.binary(B::Greater, x, op.alpha), x, lowering.number(0, x)});
    case Erf: {
        // Abramowitz and Stegun's formula 7.1.26, which is within 1.5e-7.
        const ValueId t = oneOver(of(Affine, of(Abs, x), 0.3275911, 1));
        ValueId sum = of(Affine, t, 1.061405429, -1.453152027);
        for (const double coefficient : {1.421413741, -0.284496736, 0.254829592})
            sum = lowering.binary(B::Add, lowering.binary(B::Mul, sum, t), coefficient);
        const ValueId tail = lowering.binary(B::Mul, lowering.binary(B::Mul, sum, t), of(Exp, of(Neg, times(x))));
        return lowering.binary(B::Mul, of(Sign, x), of(Affine, tail, -1, 1));
    }
    case Erfc: return of(Affine, of(Erf, x), -1, 1);
    case Expm1: return lowering.binary(B::Mul, of(Tanh, lowering.scale(x, 0.5)), of(Affine, of(Exp, x), 1, 1));
    case Log1p: {
        // The last factor undoes the rounding of 1 + x.
        const ValueId sum = of(Affine, x, 1, 1);
        const ValueId rounded = of(Affine, sum, 1, -1);
        const ValueId corrected = lowering.binary(B::Mul, of(Log, sum), lowering.binary(B::Div, x, rounded));
        return lowering.add(Where{}, {lowering.binary(B::Equal, rounded, x), of(Log, sum),
                                      lowering.add(Where{}, {lowering.binary(B::Equal, sum, 1.0), x, corrected})});
    }
    case ScaledTanh: return lowering.scale(of(Tanh, lowering.scale(x, op.beta)), op.alpha);
    default: return {};
    }
}

}  // namespace

Category Unary::category() const {
    const bool activates = function >= UnaryFunction::Sigmoid || function == UnaryFunction::Relu ||
                           function == UnaryFunction::Clip || function == UnaryFunction::Tanh;
    return activates ? Category::Activation : Category::Arithmetic;
}

void Unary::infer(Inference& facts) const {
    const Ports ports{facts.input(0), facts.output()};
    if (givesTruth(function) && !numericTruth)
        facts.setType(facts.output(), DType::Bool, "a test gives booleans");
    else
        facts.sameType(ports);
    facts.sameShape(ports, elementByElement);
    followUnaryContents(function, facts);
}

LayoutAnswer Unary::under(const LayoutQuestion& question) const {
    return question.dataFollows(makeOperator(*this), worksOnEachElement);
}

OperatorPtr Unary::canonical(const PortFacts& ports) const {
    if (function == UnaryFunction::Clip && alpha == 0 && beta == HUGE_VAL)
        return makeOperator(Unary{UnaryFunction::Relu});
    Unary op{function, alpha, beta, numericTruth && givesTruth(function)};
    // Formats store these with more or fewer digits than the kernel uses.
    if (ports.input(0).dtype == DType::Float32)
        for (double* parameter : {&op.alpha, &op.beta}) *parameter = static_cast<float>(*parameter);
    return makeOperator(op);
}

void Unary::lower(Lowering& lowering) const {
    const ValueId x = lowering.input(0);
    const DType dtype = lowering.dtype(x);
    if (function == UnaryFunction::Relu) return lowering.setOutput(0, lowering.binary(BinaryFunction::Max, x, 0.0));
    if (function == UnaryFunction::Square) return lowering.setOutput(0, lowering.binary(BinaryFunction::Mul, x, x));
    if (function != UnaryFunction::Clip)
        return lowering.setOutput(0, isFloat(dtype) ? composedFunction(*this, lowering, x) : ValueId());
    const auto bound = [&](double value) {
        return std::isinf(value) ? Operand() : Operand(Tensor::scalar(value).cast(dtype));
    };
    const Clip clip{bound(alpha), bound(beta)};
    if (lowering.offer()) return lowering.replaceWith(makeOperator(clip));
    clip.lower(lowering);
}

void Unary::run(Execution& io) const {
    kernels::unary(function, numbersOf(io.input(0)), io.output().target(), alpha, beta);
}

Dim Unary::operations(const PortFacts& ports) const {
    return ports.output().count();
}

void Clip::infer(Inference& facts) const {
    const Port input = facts.input(0);
    facts.sameType({input, facts.output()});
    facts.sameShape({input, facts.output()}, elementByElement);
    const Port low = facts.operand(min);
    const Port high = facts.operand(max);
    for (const Port& bound : {low, high}) facts.equate(bound.count(), 1, "a bound is a scalar");

    if (!holdsSizes(input.dtype()) || !input.fact().contents || !facts.followsContents(facts.output())) return;
    Sizes sizes = *input.integers();
    for (const auto& [bound, function] : {std::pair{low, BinaryFunction::Max}, {high, BinaryFunction::Min}}) {
        if (!bound.present()) continue;
        const Sizes limit = bound.integers().value_or(Sizes());
        for (Size& size : sizes) size = limit.size() == 1 ? appliedToSizes(function, size, limit[0]) : Size();
    }
    facts.setContents(facts.output(), sizes, "each element is limited to the range");
}

LayoutAnswer Clip::under(const LayoutQuestion& question) const {
    return question.dataFollows(makeOperator(*this), worksOnEachElement);
}

OperatorPtr Clip::canonical(const PortFacts& ports) const {
    const Tensor low = min.present() ? ports.value(min) : Tensor::scalar(-HUGE_VAL);
    const Tensor high = max.present() ? ports.value(max) : Tensor::scalar(HUGE_VAL);
    // A double could not hold every 64-bit bound.
    if (!isFloat(ports.input(0).dtype) || low.count() != 1 || high.count() != 1) return nullptr;
    return Unary{UnaryFunction::Clip, low.reals()[0], high.reals()[0]}.canonical(ports);
}

void Clip::lower(Lowering& lowering) const {
    ValueId x = lowering.input(0);
    for (const auto& [bound, function] : {std::pair{min, BinaryFunction::Max}, {max, BinaryFunction::Min}})
        if (bound.present())
            x = lowering.binary(function, x,
                                lowering.reshape(lowering.cast(lowering.operand(bound), lowering.dtype(x)), {}));
    lowering.setOutput(0, x);
}

void Clip::run(Execution& io) const {
    const Tensor& low = io.operand(min);
    const Tensor& high = io.operand(max);
    kernels::View source = numbersOf(io.input(0));
    if (!low && !high) return io.setOutput(0, io.input(0));
    if (isFloat(source.dtype)) {
        return kernels::unary(UnaryFunction::Clip, source, io.output().target(), low ? low.reals()[0] : -HUGE_VAL,
                              high ? high.reals()[0] : HUGE_VAL);
    }
    // A double could not hold every 64-bit bound.
    for (const auto& [bound, function] : {std::pair{low, BinaryFunction::Max}, {high, BinaryFunction::Min}}) {
        if (!bound) continue;
        kernels::binary(function, source, numbersOf(bound.reshaped({})), io.output().target());
        source = io.output().view();
    }
}

Dim Clip::operations(const PortFacts& ports) const {
    return ports.output().count();
}

std::string Clip::summary(const PortFacts& ports) const {
    const auto text = [&](const Operand& bound) -> std::string {
        const Tensor value = ports.value(bound);
        if (value.count() == 1 && kernels::canCast(value.dtype(), DType::Float64))
            return fmt::format("{:g}", value.reals()[0]);
        return bound.present() ? "?" : "";
    };
    return min.present() || max.present() ? fmt::format("{}…{}", text(min), text(max)) : "";
}

}  // namespace graphstep
