#include "core/formats/onnx/dialect.h"
#include "core/formats/onnx/type_codes.h"
#include "core/ops/math/cast.h"
#include "core/ops/math/elementwise.h"
#include "core/ops/nn/gated_activation.h"
#include "core/ops/shape/identity.h"

#include <limits>

namespace graphstep {
namespace {

/// The opset from which binary operators broadcast as NumPy does.
constexpr int numpyBroadcastOpset = 7;

/// An attribute is a float, so its default must be one for an absent and a spelled default to be equal.
Location floatAttribute(const char* name, float fallback) {
    return attribute(name).orDefault(AttributeValue(double{fallback}));
}

void bindOnnxFunctions(Dialect& onnx) {
    using enum UnaryFunction;
    using Entry = std::pair<const char*, UnaryFunction>;
    for (const auto& [type, function] : std::initializer_list<Entry>{{"Abs", Abs},
                                                                     {"Neg", Neg},
                                                                     {"Ceil", Ceil},
                                                                     {"Floor", Floor},
                                                                     {"Round", Round},
                                                                     {"Sqrt", Sqrt},
                                                                     {"Expm1", Expm1},
                                                                     {"Log1p", Log1p},
                                                                     {"Relu", Relu},
                                                                     {"Sigmoid", Sigmoid},
                                                                     {"Mish", Mish},
                                                                     {"Softplus", Softplus},
                                                                     {"HardSwish", HardSwish},
                                                                     {"Reciprocal", Reciprocal},
                                                                     {"Not", Not},
                                                                     {"IsNaN", IsNaN},
                                                                     {"BitwiseNot", BitwiseNot}})
        onnx.bind(type, Unary{function});
    for (const auto& [type, function] : std::initializer_list<Entry>{{"Sign", Sign},
                                                                     {"Exp", Exp},
                                                                     {"Log", Log},
                                                                     {"Erf", Erf},
                                                                     {"Sin", Sin},
                                                                     {"Cos", Cos},
                                                                     {"Tan", Tan},
                                                                     {"Asin", Asin},
                                                                     {"Acos", Acos},
                                                                     {"Atan", Atan},
                                                                     {"Sinh", Sinh},
                                                                     {"Cosh", Cosh},
                                                                     {"Tanh", Tanh},
                                                                     {"Asinh", Asinh},
                                                                     {"Acosh", Acosh},
                                                                     {"Atanh", Atanh},
                                                                     {"Softsign", Softsign}})
        onnx.bind(type, Unary{function}).inputs({"input"}).outputs({"output"});

    const auto withAlpha = [&](const char* type, UnaryFunction function, float alpha) {
        return onnx.bind(type, Unary{function}).field(&Unary::alpha, floatAttribute("alpha", alpha));
    };
    withAlpha("LeakyRelu", LeakyRelu, 0.01F);
    withAlpha("Elu", Elu, 1);
    withAlpha("Celu", Celu, 1);
    withAlpha("Swish", Swish, 1);
    withAlpha("ThresholdedRelu", ThresholdedRelu, 1);
    withAlpha("HardSigmoid", HardSigmoid, 0.2F).field(&Unary::beta, floatAttribute("beta", 0.5F));
    withAlpha("Selu", Selu, 1.6732F).until(6).field(&Unary::beta, floatAttribute("gamma", 1.0507F));
    withAlpha("Selu", Selu, 1.67326319F).since(6).field(&Unary::beta, floatAttribute("gamma", 1.05070102F));
    withAlpha("QuickGelu", Swish, 1.702F).domain("com.microsoft");
    // Experimental operators that opset 10 dropped.
    withAlpha("Affine", Affine, 1).field(&Unary::beta, floatAttribute("beta", 0));
    withAlpha("ScaledTanh", ScaledTanh, 1).field(&Unary::beta, floatAttribute("beta", 1));

    onnx.bind("Shrink", Unary{Shrink})
        .inputs({"input"})
        .outputs({"output"})
        .field(&Unary::alpha, floatAttribute("lambd", 0.5F))
        .field(&Unary::beta, floatAttribute("bias", 0));
    const Codec<double> flag{[](const AttributeValue& value) { return toBool(value) ? 1.0 : 0.0; },
                             [](const double& value) -> AttributeValue { return std::int64_t{value != 0}; }};
    onnx.bind("IsInf", Unary{IsInf})
        .field(&Unary::alpha, attribute("detect_positive").orDefault(1), flag)
        .field(&Unary::beta, attribute("detect_negative").orDefault(1), flag);
    const auto geluForms = names<UnaryFunction>({{"none", Gelu}, {"tanh", GeluTanh}});
    onnx.bind<Unary>("Gelu").field(&Unary::function, attribute("approximate").orDefault("none"), geluForms);
    onnx.bind<GatedActivation>("GeGLU")
        .inputs({"A", "B"})
        .field(&GatedActivation::function, attribute("approximate").orDefault("none"), geluForms);
    onnx.bind<GatedActivation>("SwiGLU").inputs({"A", "B"}).field(&GatedActivation::alpha, floatAttribute("alpha", 1));

    onnx.bind("Gelu", Unary{Gelu}).domain("com.microsoft");
    onnx.bind("BiasGelu", Elementwise{.activation = kernels::Activation{Gelu}})
        .domain("com.microsoft")
        .inputs({"A", "B"})
        .outputs({"C"});
    onnx.bind("FastGelu", Elementwise{.activation = kernels::Activation{GeluTanh}})
        .domain("com.microsoft")
        .inputs({"X", "bias?"});
}

void bindOnnxBinary(Dialect& onnx) {
    using enum BinaryFunction;
    using Entry = std::pair<const char*, BinaryFunction>;
    const auto bindPair = [&](const char* type, const Elementwise& preset) {
        auto row = onnx.bind(type, preset);
        return preset.function == Pow ? row.inputs({"X", "Y"}).outputs({"Z"}) : row.inputs({"A", "B"}).outputs({"C"});
    };
    const Codec<Broadcasting> onRequest{
        [](const AttributeValue& value) { return toBool(value) ? Broadcasting::OntoFirst : Broadcasting::None; },
        [](const Broadcasting& value) -> AttributeValue { return std::int64_t{value != Broadcasting::None}; }};
    for (const auto& [type, function] : std::initializer_list<Entry>{{"Add", Add},
                                                                     {"Sub", Sub},
                                                                     {"Mul", Mul},
                                                                     {"Div", Div},
                                                                     {"Pow", Pow},
                                                                     {"And", And},
                                                                     {"Or", Or},
                                                                     {"Xor", Xor},
                                                                     {"Equal", Equal},
                                                                     {"Less", Less},
                                                                     {"Greater", Greater}}) {
        bindPair(type, {function})
            .until(numpyBroadcastOpset)
            .field(&Elementwise::broadcasting, attribute("broadcast").orDefault(0), onRequest)
            .field(&Elementwise::axis, attribute("axis").optional());
        bindPair(type, {function}).since(numpyBroadcastOpset);
    }
    for (const auto& [type, function] : std::initializer_list<Entry>{{"LessOrEqual", LessOrEqual},
                                                                     {"GreaterOrEqual", GreaterOrEqual},
                                                                     {"BitwiseAnd", BitwiseAnd},
                                                                     {"BitwiseOr", BitwiseOr},
                                                                     {"BitwiseXor", BitwiseXor}})
        bindPair(type, {function});
    bindPair("Mod", {}).field(
        &Elementwise::function, attribute("fmod").orDefault(0),
        Codec<BinaryFunction>{
            [](const AttributeValue& value) { return toBool(value) ? FMod : Mod; },
            [](const BinaryFunction& function) -> AttributeValue { return std::int64_t{function == FMod}; }});
    onnx.bind<Elementwise>("BitShift")
        .inputs({"X", "Y"})
        .outputs({"Z"})
        .field(&Elementwise::function, attribute("direction"),
               names<BinaryFunction>({{"LEFT", ShiftLeft}, {"RIGHT", ShiftRight}}));

    const PortSpec slope = PortSpec("slope").as(PortSpec::Role::Weight);
    onnx.bind("PRelu", Elementwise{PRelu, Broadcasting::AlongAxis, Axis(1)})
        .until(numpyBroadcastOpset)
        .inputs({"X", slope});
    onnx.bind("PRelu", Elementwise{PRelu, Broadcasting::OntoFirst}).since(numpyBroadcastOpset).inputs({"X", slope});

    // Before opset 8 the shapes had to be equal, which broadcasting includes.
    onnx.bind("Sum", Elementwise{Add}).inputs({"data*"}).outputs({"sum"});
    onnx.bind("Mean", Elementwise{.average = true}).inputs({"data*"}).outputs({"mean"});
    onnx.bind("Min", Elementwise{Min}).inputs({"data*"}).outputs({"min"});
    onnx.bind("Max", Elementwise{Max}).inputs({"data*"}).outputs({"max"});
    onnx.bind<Where>("Where").inputs({"condition", "X", "Y"}).outputs({"output"});
}

void bindOnnxCasts(Dialect& onnx) {
    using enum kernels::ExponentRounding;
    const auto rounding = names<kernels::ExponentRounding>({{"up", Up}, {"down", Down}, {"nearest", Nearest}});
    const auto bindCast = [&](const char* type) {
        return onnx.bind<Cast>(type)
            .outputs({"output"})
            .field(&Cast::saturate, attribute("saturate").optional())
            .field(&Cast::rounding, attribute("round_mode").optional(), rounding);
    };
    bindCast("Cast").inputs({"input"}).field(&Cast::to, attribute("to"), onnxTypeCodec());
    bindCast("CastLike").inputs({"input", "target_type"});
    onnx.bind("BitCast", Cast{.reinterprets = true})
        .inputs({"input"})
        .outputs({"output"})
        .field(&Cast::to, attribute("to"), onnxTypeCodec());
}

}  // namespace

void bindOnnxPointwise(Dialect& onnx) {
    bindOnnxFunctions(onnx);
    bindOnnxBinary(onnx);
    bindOnnxCasts(onnx);

    const auto bindClip = [&](const Location& low, const Location& high) {
        return onnx.bind<Clip>("Clip").outputs({"output"}).field(&Clip::min, low).field(&Clip::max, high);
    };
    bindClip(attribute("min").optional(), attribute("max").optional()).until(6).inputs({"input"});
    // With these defaults an infinity becomes finite.
    constexpr double largestFloat = std::numeric_limits<float>::max();
    bindClip(attribute("min").orDefault(-largestFloat), attribute("max").orDefault(largestFloat))
        .since(6)
        .until(11)
        .inputs({"input"});
    bindClip(input("min"), input("max")).since(11).inputs({"input", "min?", "max?"});

    onnx.bind<Identity>("Identity").inputs({"input"}).outputs({"output"});
    const auto bindDropout = [&](bool numericMask) {
        return onnx.bind("Dropout", Dropout{.numericMask = numericMask}).inputs({"data"}).outputs({"output", "mask?"});
    };
    bindDropout(true).until(10).ignore({"ratio", "is_test"});
    bindDropout(false).since(10).until(12).ignore({"ratio"});
    bindDropout(false)
        .since(12)
        .inputs({"data", "ratio?", "training_mode?"})
        .field(&Dropout::ratio, input("ratio"))
        .field(&Dropout::training, input("training_mode"))
        .field(&Dropout::seed, attribute("seed").optional());
}

}  // namespace graphstep
