#include "core/formats/pytorch/operator_table.h"
#include "core/ops/math/cast.h"
#include "core/ops/math/complex.h"
#include "core/ops/math/unary.h"
#include "core/ops/number_limits.h"
#include "core/ops/shape/identity.h"

#include <cmath>
#include <numbers>

namespace graphstep::pytorch {
namespace {

using enum UnaryFunction;
using enum BinaryFunction;

void addUnaryFunctions(OperatorTable& table) {
    const std::pair<const char*, UnaryFunction> functions[] = {{"neg|negative", Neg},
                                                               {"square", Square},
                                                               {"ceil", Ceil},
                                                               {"floor", Floor},
                                                               {"trunc|fix", Trunc},
                                                               {"relu", Relu},
                                                               {"logical_not", Not},
                                                               {"reciprocal", Reciprocal},
                                                               {"sqrt", Sqrt},
                                                               {"rsqrt", Rsqrt},
                                                               {"exp", Exp},
                                                               {"expm1|special_expm1", Expm1},
                                                               {"log", Log},
                                                               {"log2", Log2},
                                                               {"log10", Log10},
                                                               {"log1p|special_log1p", Log1p},
                                                               {"sin", Sin},
                                                               {"cos", Cos},
                                                               {"tan", Tan},
                                                               {"asin|arcsin", Asin},
                                                               {"acos|arccos", Acos},
                                                               {"atan|arctan", Atan},
                                                               {"sinh", Sinh},
                                                               {"cosh", Cosh},
                                                               {"tanh", Tanh},
                                                               {"asinh|arcsinh", Asinh},
                                                               {"acosh|arccosh", Acosh},
                                                               {"atanh|arctanh", Atanh},
                                                               {"erf|special_erf", Erf},
                                                               {"erfc|special_erfc", Erfc},
                                                               {"lgamma", LogGamma},
                                                               {"sigmoid|special_expit", Sigmoid},
                                                               {"log_sigmoid", LogSigmoid},
                                                               {"hardswish", HardSwish},
                                                               {"mish", Mish}};
    for (const auto& [names, function] : functions) table.bind(fmt::format("{}(self^)", names), Unary{function});
    table.bind("abs|absolute(self)", Unary{Abs});
    table.bind("isnan(self)", Unary{IsNaN});
    table.bind("isfinite(self)", Unary{IsFinite});
    table.bind("isinf(self)", Unary{IsInf, 1, 1});
    table.bind("isposinf(self)", Unary{IsInf, 1, 0});
    table.bind("isneginf(self)", Unary{IsInf, 0, 1});
    table.bind("round(self)", Unary{Round}).when([](NodeReader& node) { return !node.attribute("decimals"); });
    table.define("round(self; decimals=0)", Category::Arithmetic, "Rounds each element to a number of decimals.",
                 [](CompositeCall& call) {
                     const double factor = std::pow(10, std::abs(call.real("decimals")));
                     call.give(call.real("decimals") < 0 ? (call["self"] / factor).apply(Round) * factor
                                                         : (call["self"] * factor).apply(Round) / factor);
                 });
    table.define("sign|sgn(self)", Category::Arithmetic, "Gives -1, 0 or 1 for each element, and 0 for NaN.",
                 [](CompositeCall& call) {
                     const Term x = call["self"];
                     call.give(x.dtype() == DType::Bool
                                   ? x
                                   : (x.number(0) < x).cast(x.dtype()) - (x < x.number(0)).cast(x.dtype()));
                 });
    table.define("frac(self)", Category::Arithmetic, "Gives the fractional part of each element.",
                 [](CompositeCall& call) { call.give(call["self"] - call["self"].apply(Trunc)); });
    table.define("exp2(self^)", Category::Arithmetic, "Gives 2 to the power of each element.",
                 [](CompositeCall& call) { call.give(call["self"].number(2).apply(Pow, call["self"])); });
    table.define("deg2rad(self^)", Category::Arithmetic, "Converts degrees to radians.",
                 [](CompositeCall& call) { call.give(call["self"] * (std::numbers::pi / 180)); });
    table.define("rad2deg(self^)", Category::Arithmetic, "Converts radians to degrees.",
                 [](CompositeCall& call) { call.give(call["self"] * (180 / std::numbers::pi)); });
    table.define("logit(self^; eps)", Category::Arithmetic, "Gives log(x / (1 - x)) for each element x.",
                 [](CompositeCall& call) {
                     const Term x = call.has("eps") ? call["self"].apply(UnaryFunction::Clip, call.real("eps"),
                                                                         1 - call.real("eps"))
                                                    : call["self"];
                     call.give((x / (x.number(1) - x)).apply(Log));
                 });
    table.define("nan_to_num(self; nan=0, posinf, neginf)", Category::Arithmetic,
                 "Replaces NaN and infinities by numbers.", [](CompositeCall& call) {
                     const Term x = call["self"];
                     if (!isFloat(x.dtype())) return call.give(x);
                     const double most = largestFinite(x.dtype());
                     const Term high =
                         where(x.apply(IsInf, 1, 0), x.number(call.has("posinf") ? call.real("posinf") : most), x);
                     const Term low =
                         where(x.apply(IsInf, 0, 1), x.number(call.has("neginf") ? call.real("neginf") : -most), high);
                     call.give(where(x.apply(IsNaN), x.number(call.real("nan")), low));
                 });
}

void addActivations(OperatorTable& table) {
    constexpr Category activation = Category::Activation;
    table.bind("silu(self)", Unary{Swish, 1});
    table.bind("hardsigmoid(self)", Unary{HardSigmoid, 1.0 / 6, 0.5});
    table.bind("relu6(self)", Unary{UnaryFunction::Clip, 0, 6});
    table.bind("selu(self)", Unary{Selu, 1.6732632423543772, 1.0507009873554805});
    table.bind("gelu(self)", Unary{Gelu}).where("approximate", "none", true);
    table.bind("gelu(self)", Unary{GeluTanh}).where("approximate", "tanh");
    table.bind("leaky_relu(self)", Unary{LeakyRelu}).field(&Unary::alpha, attribute("negative_slope").orDefault(0.01));
    table.bind("celu(self)", Unary{Celu}).field(&Unary::alpha, attribute("alpha").orDefault(1.0));
    table.bind("hardshrink(self)", Unary{Shrink}).field(&Unary::alpha, attribute("lambd").orDefault(0.5));
    table.bind("softshrink(self)", Unary{Shrink})
        .field(&Unary::alpha, attribute("lambd").orDefault(0.5))
        .field(&Unary::beta, attribute("lambd").orDefault(0.5));
    table.bind("hardtanh(self)", Unary{UnaryFunction::Clip})
        .field(&Unary::alpha, attribute("min_val").orDefault(-1.0))
        .field(&Unary::beta, attribute("max_val").orDefault(1.0));
    table.bind("elu(self; input_scale)", Unary{Selu})
        .when([](NodeReader& node) {
            return !node.attribute("input_scale") || toReal(*node.attribute("input_scale")) == 1;
        })
        .field(&Unary::alpha, attribute("alpha").orDefault(1.0))
        .field(&Unary::beta, attribute("scale").orDefault(1.0));
    table.define("elu(self; alpha=1, scale=1, input_scale=1)", activation,
                 "Keeps positive elements and bends the others exponentially.", [](CompositeCall& call) {
                     const Term x = call["self"];
                     call.give(
                         where(x.number(0) < x, x, (x * call.real("input_scale")).apply(Expm1) * call.real("alpha")) *
                         call.real("scale"));
                 });
    table.define("softplus(self; beta=1, threshold=20)", activation,
                 "Gives log(1 + exp(x)), and x itself above a threshold.", [](CompositeCall& call) {
                     const Term scaled = call["self"] * call.real("beta");
                     call.give(where(scaled.number(call.real("threshold")) < scaled, call["self"],
                                     scaled.apply(Softplus) / call.real("beta")));
                 });
    table.define("threshold(self; threshold, value)", activation, "Replaces the elements up to a threshold by a value.",
                 [](CompositeCall& call) {
                     const Term x = call["self"];
                     call.give(where(x <= x.number(call.real("threshold")), x.number(call.real("value")), x));
                 });
    table.define("prelu(self, weight)", activation, "Scales negative elements by a learned slope for each channel.",
                 [](CompositeCall& call) {
                     const Term x = call["self"];
                     call.give(x.apply(PRelu, x.rank() < 2 ? call["weight"].item()
                                                           : call["weight"].flat().alignedAt(0, x.rank() - 1)));
                 });
    table.define("glu(self; dim=-1)", activation, "Multiplies one half of an axis by the sigmoid of the other.",
                 [](CompositeCall& call) {
                     const auto halves = call.lowering().split(call["self"].id(), Axis(call.integer("dim")), 2);
                     call.give(call.term(halves[0]) * call.term(halves[1]).apply(Sigmoid));
                 });
    for (const char* outline :
         {"clamp|clip(self^, min^?, max^?)", "clamp_min(self^, min^?, max^?)", "clamp_max(self^, min^?, max^?)"}) {
        table.bind<graphstep::Clip>(outline)
            .when([](NodeReader& node) {
                return std::ranges::all_of(std::array{node.position("min"), node.position("max")}, [&](int at) {
                    return at < 0 || (node.constant(at) && node.constant(at)->extents.empty());
                });
            })
            .field(&graphstep::Clip::min, input("min"))
            .field(&graphstep::Clip::max, input("max"));
        table.define(outline, activation, "Limits each element to a range.", [](CompositeCall& call) {
            const Term raised = call["min"] ? call["self"].apply(Max, call["min"]) : call["self"];
            call.give(call["max"] ? raised.apply(Min, call["max"]) : raised);
        });
    }
}

bool hasNoAlpha(NodeReader& node) {
    return !node.attribute("alpha") || toReal(*node.attribute("alpha")) == 1;
}

template <BinaryFunction onIntegers, BinaryFunction onBooleans>
void lowerBitwise(CompositeCall& call) {
    call.give(call["self"].apply(call["self"].dtype() == DType::Bool ? onBooleans : onIntegers, call["other"]));
}

void addBinaryFunctions(OperatorTable& table) {
    constexpr Category arithmetic = Category::Arithmetic;
    const auto bind = [&](std::string_view names, BinaryFunction function) {
        return table.bind(fmt::format("{}(self^, other|exponent^)", names), Elementwise{function});
    };
    bind("add", Add).when(hasNoAlpha);
    bind("sub|subtract", Sub).when(hasNoAlpha);
    table.define("add(self^, other^; alpha=1)", arithmetic, "Adds a multiple of the second operand to the first.",
                 [](CompositeCall& call) { call.give(call["self"] + call["other"] * call.real("alpha")); });
    table.define("sub(self^, other^; alpha=1)", arithmetic,
                 "Subtracts a multiple of the second operand from the first.",
                 [](CompositeCall& call) { call.give(call["self"] - call["other"] * call.real("alpha")); });
    table.define("rsub(self^, other^; alpha=1)", arithmetic,
                 "Subtracts a multiple of the first operand from the second.",
                 [](CompositeCall& call) { call.give(call["other"] - call["self"] * call.real("alpha")); });
    bind("div|divide|true_divide", Div).when([](NodeReader& node) { return !node.attribute("rounding_mode"); });
    bind("div", FloorDiv).where("rounding_mode", "floor");
    table.define("div(self^, other^; rounding_mode)", arithmetic, "Divides, and rounds toward zero.",
                 [](CompositeCall& call) {
                     if (call.text("rounding_mode") != "trunc")
                         throw Error("'{}' is not a rounding mode", call.text("rounding_mode"));
                     const Term quotient = call["self"] / call["other"];
                     call.give(isFloat(quotient.dtype()) ? quotient.apply(Trunc) : quotient);
                 });
    const std::pair<const char*, BinaryFunction> functions[] = {
        {"mul|multiply", Mul},
        {"floor_divide", FloorDiv},
        {"remainder", Mod},
        {"fmod", FMod},
        {"pow", Pow},
        {"minimum", Min},
        {"maximum", Max},
        {"hypot", Hypot},
        {"atan2|arctan2", Atan2},
        {"logical_and", And},
        {"logical_or", Or},
        {"logical_xor", Xor},
        {"bitwise_left_shift|__lshift__|__ilshift__", ShiftLeft},
        {"bitwise_right_shift|__rshift__|__irshift__", ShiftRight}};
    for (const auto& [names, function] : functions) bind(names, function);
    const std::pair<const char*, BinaryFunction> comparisons[] = {
        {"eq", Equal},           {"ne|not_equal", NotEqual},          {"lt|less", Less}, {"le|less_equal", LessOrEqual},
        {"gt|greater", Greater}, {"ge|greater_equal", GreaterOrEqual}};
    for (const auto& [names, function] : comparisons) {
        bind(names, function);
        table.schema().computesInCommonType = true;
    }
    table.define("bitwise_and|__and__|__iand__(self^, other^)", arithmetic, "Gives the bits that both operands have.",
                 lowerBitwise<BitwiseAnd, And>);
    table.define("bitwise_or|__or__|__ior__(self^, other^)", arithmetic, "Gives the bits that either operand has.",
                 lowerBitwise<BitwiseOr, Or>);
    table.define("bitwise_xor|__xor__|__ixor__(self^, other^)", arithmetic,
                 "Gives the bits in which the operands differ.", lowerBitwise<BitwiseXor, Xor>);
    table.define("bitwise_not(self)", arithmetic, "Inverts every bit.", [](CompositeCall& call) {
        call.give(call["self"].apply(call["self"].dtype() == DType::Bool ? Not : BitwiseNot));
    });
}

void addFormulas(OperatorTable& table) {
    constexpr Category arithmetic = Category::Arithmetic;
    table.bind<Where>("where(condition, self^?, other^?)").when([](NodeReader& node) {
        return node.position("other") >= 0 && node.position("self") >= 0;
    });
    table.bind<Where>("masked_fill(self, mask, value^)").dataOrder({"mask", "value", "self"});
    table.define("lerp(self^, end^, weight^)", arithmetic, "Interpolates linearly between two operands.",
                 [](CompositeCall& call) { call.give(call["self"] + call["weight"] * (call["end"] - call["self"])); });
    table.define(
        "addcmul(self^, tensor1^, tensor2^; value=1)", arithmetic, "Adds a multiple of a product.",
        [](CompositeCall& call) { call.give(call["self"] + call["tensor1"] * call.real("value") * call["tensor2"]); });
    table.define(
        "addcdiv(self^, tensor1^, tensor2^; value=1)", arithmetic, "Adds a multiple of a quotient.",
        [](CompositeCall& call) { call.give(call["self"] + call["tensor1"] * call.real("value") / call["tensor2"]); });
    table.define("xlogy(self^, other^)", arithmetic, "Gives x times log(y), and 0 where x is 0.",
                 [](CompositeCall& call) {
                     const Term x = call["self"];
                     call.give(where(equal(x, x.number(0)) & call["other"].apply(IsNaN).apply(Not), x.number(0),
                                     x * call["other"].apply(Log)));
                 });
    table.define("logaddexp(self^, other^)", arithmetic, "Gives log(exp(a) + exp(b)) without overflow.",
                 [](CompositeCall& call) {
                     const Term a = call["self"];
                     const Term b = call["other"];
                     call.give(a.apply(Max, b) +
                               where(equal(a, b), a.number(0), (a - b).apply(Abs).apply(Neg)).apply(Exp).apply(Log1p));
                 });
    table.define("isclose(self, other; rtol=1e-05, atol=1e-08, equal_nan=False)", arithmetic,
                 "Tells where two operands agree within a tolerance.", [](CompositeCall& call) {
                     const Term a =
                         call["self"].cast(isFloat(call["self"].dtype()) ? call["self"].dtype() : DType::Float32);
                     const Term b = call["other"].cast(a.dtype());
                     const Term distance = (a - b).apply(Abs);
                     const Term close =
                         equal(a, b).apply(Or, (distance <= b.apply(Abs) * call.real("rtol") + call.real("atol")) &
                                                   distance.apply(IsFinite));
                     call.give(call.flag("equal_nan") ? close.apply(Or, a.apply(IsNaN) & b.apply(IsNaN)) : close);
                 });
}

void addConversions(OperatorTable& table) {
    table.bind<Identity>("clone|alias|detach|contiguous|lift_fresh|lift_fresh_copy|alias_copy|detach_copy|positive|"
                         "resolve_conj|resolve_neg(self)");
    for (const char* outline : {"_to_copy(self; dtype=*)", "to|type_as(self, other?; dtype=*)"})
        table.bind<Cast>(outline).dataOrder({"self"}).field(&Cast::to, attribute("dtype"));
    table.define("copy(self, src^)", Category::Shape, "Gives the source in the shape and type of the destination.",
                 [](CompositeCall& call) {
                     const Term source = call["src"];
                     const bool fits = source.fact().shapeKnown() && source.fact().shape == call["self"].fact().shape;
                     call.give(fits ? source : source.expand(call["self"].sizes()));
                 });
    table.bind<Identity>("dropout|feature_dropout|alpha_dropout|feature_alpha_dropout(input|self; p)")
        .when([](NodeReader& node) {
            return !node.attribute("train") || !toBool(*node.attribute("train")) ||
                   (node.attribute("p") && toReal(*node.attribute("p")) == 0);
        });
    table.bind<MakeComplex>("complex(real, imag; dtype=*)").field(&MakeComplex::dtype, attribute("dtype"));
    table.bind("real(self)", ComplexPart{ComplexPart::Part::Real});
    table.bind("imag(self)", ComplexPart{ComplexPart::Part::Imaginary});
    table.bind("angle(self)", ComplexPart{ComplexPart::Part::Angle});
}

}  // namespace

void addPointwiseOperators(OperatorTable& table) {
    for (const auto add : {addUnaryFunctions, addActivations, addBinaryFunctions, addFormulas, addConversions})
        add(table);
}

}  // namespace graphstep::pytorch
