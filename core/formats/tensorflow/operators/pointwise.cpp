#include "core/formats/tensorflow/dialect.h"
#include "core/formats/tensorflow/values.h"
#include "core/ops/generate/random.h"
#include "core/ops/math/cast.h"
#include "core/ops/math/complex.h"
#include "core/ops/math/elementwise.h"
#include "core/ops/math/reduce.h"
#include "core/ops/math/segments.h"
#include "core/ops/math/top_k.h"
#include "core/ops/quantization/min_max_quantize.h"

namespace graphstep::tensorflow {
namespace {

void bindUnaryFunctions(Dialect& dialect) {
    using enum UnaryFunction;
    constexpr double seluAlpha = 1.6732632423543772;
    constexpr double seluScale = 1.0507009873554805;
    const std::pair<const char*, Unary> rows[] = {
        {"Abs", {Abs}},           {"Acos", {Acos}},
        {"Acosh", {Acosh}},       {"Asin", {Asin}},
        {"Asinh", {Asinh}},       {"Atan", {Atan}},
        {"Atanh", {Atanh}},       {"Ceil", {Ceil}},
        {"Cos", {Cos}},           {"Cosh", {Cosh}},
        {"Elu", {Elu, 1}},        {"Erf", {Erf}},
        {"Erfc", {Erfc}},         {"Exp", {Exp}},
        {"Expm1", {Expm1}},       {"Floor", {Floor}},
        {"Inv", {Reciprocal}},    {"Invert", {BitwiseNot}},
        {"IsFinite", {IsFinite}}, {"IsInf", {IsInf, 1, 1}},
        {"IsNan", {IsNaN}},       {"Lgamma", {LogGamma}},
        {"Log", {Log}},           {"Log1p", {Log1p}},
        {"Neg", {Neg}},           {"Reciprocal", {Reciprocal}},
        {"Relu", {Relu}},         {"Relu6", {Clip, 0, 6}},
        {"Rint", {Round}},        {"Round", {Round}},
        {"Rsqrt", {Rsqrt}},       {"Selu", {Selu, seluAlpha, seluScale}},
        {"Sigmoid", {Sigmoid}},   {"Sign", {Sign}},
        {"Sin", {Sin}},           {"Sinh", {Sinh}},
        {"Softplus", {Softplus}}, {"Softsign", {Softsign}},
        {"Sqrt", {Sqrt}},         {"Square", {Square}},
        {"Tan", {Tan}},           {"Tanh", {Tanh}},
    };
    for (const auto& [type, preset] : rows) dialect.bind<Unary>(type, preset);
    dialect.bind<Unary>("LogicalNot", {Not}).inputs({"x:bool"});
    dialect.bind<Unary>("LeakyRelu", {LeakyRelu}).field(&Unary::alpha, attribute("alpha").orDefault(0.2));
}

void bindBinaryFunctions(Dialect& dialect) {
    using enum BinaryFunction;
    constexpr std::pair<const char*, BinaryFunction> rows[] = {
        {"AddV2", Add},
        {"Atan2", Atan2},
        {"BitwiseAnd", BitwiseAnd},
        {"BitwiseOr", BitwiseOr},
        {"BitwiseXor", BitwiseXor},
        {"Div", Div},
        {"DivNoNan", DivOrZero},
        {"FloorDiv", FloorDiv},
        {"FloorMod", Mod},
        {"Greater", Greater},
        {"GreaterEqual", GreaterOrEqual},
        {"Less", Less},
        {"LessEqual", LessOrEqual},
        {"Maximum", Max},
        {"Minimum", Min},
        {"Mod", FMod},
        {"Mul", Mul},
        {"MulNoNan", MulOrZero},
        {"RealDiv", Div},
        {"SquaredDifference", SquaredDifference},
        {"Sub", Sub},
        {"TruncateMod", FMod},
    };
    const auto row = [&](const char* type, Elementwise preset) {
        return dialect.bind<Elementwise>(type, preset).inputs({"x", "y"}).outputs({"z"});
    };
    for (const auto& [type, function] : rows) row(type, {function});
    dialect.alias("Add", "AddV2");
    row("Pow", {.function = Pow, .refusesNegativeExponents = true});
    row("LeftShift", {.function = ShiftLeft, .clampsShift = true});
    row("RightShift", {.function = ShiftRight, .clampsShift = true});
    row("TruncateDiv", {.function = Div, .activation = kernels::Activation{UnaryFunction::Trunc}});
    for (const auto& [type, function] : {std::pair{"Equal", Equal}, {"NotEqual", NotEqual}})
        row(type, {function}).ignore({"incompatible_shape_error"});
    row("LogicalAnd", {And}).inputs({"x:bool", "y:bool"});
    row("LogicalOr", {Or}).inputs({"x:bool", "y:bool"});
    dialect.bind<Elementwise>("AddN", {.broadcasting = Broadcasting::None})
        .inputs({PortSpec("x*").countedBy("N")})
        .outputs({"sum"});
    dialect.bind<Where>("Select", {.picksRows = true}).inputs({"condition:bool", "t", "e"});
    dialect.bind<Where>("SelectV2").inputs({"condition:bool", "t", "e"});
    dialect.bind<graphstep::Clip>("ClipByValue")
        .inputs({"t", "clip_value_min", "clip_value_max"})
        .when([](NodeReader& reader) {
            // Bounds may also have the input's shape.
            return std::ranges::all_of(std::array{"clip_value_min", "clip_value_max"}, [&](const char* port) {
                const int position = reader.position(port);
                return position < 0 || (reader.constant(position) && reader.constant(position)->extents.empty());
            });
        })
        .field(&graphstep::Clip::min, input("clip_value_min"))
        .field(&graphstep::Clip::max, input("clip_value_max"))
        .custom([](NodeReader&, graphstep::Clip& op) {
            // Where the bounds cross, the lower one wins.
            const Tensor& low = op.min.literal();
            const Tensor& high = op.max.literal();
            if (low && high && low.reals().at(0) > high.reals().at(0)) op.max = op.min;
        });
}

void bindConversions(Dialect& dialect) {
    dialect.bind<MakeComplex>("Cast")
        .inputs({"x:SrcT"})
        .when([](NodeReader& reader) {
            const DType to = elementType(reader.attribute("DstT"));
            return (to == DType::Complex64 || to == DType::Complex128) && isOff("Truncate")(reader);
        })
        .field(&MakeComplex::dtype, attribute("DstT"));
    dialect.bind<Cast>("Cast", {.saturate = false})
        .inputs({"x:SrcT"})
        .when(isOff("Truncate"))
        .field(&Cast::to, attribute("DstT"), typeCodec());
    dialect.bind<Cast>("Bitcast", {.reinterprets = true})
        .inputs({"input"})
        .when([](NodeReader& reader) {
            const DType from = elementType(reader.attribute("T"));
            return from == DType::Unknown || byteSize(from) == byteSize(elementType(reader.attribute("type")));
        })
        .field(&Cast::to, attribute("type"), typeCodec());

    using enum RangeDequantize::Mapping;
    dialect.bind<RangeDequantize>("Dequantize")
        .inputs({"input", "min_range:float32", "max_range:float32"})
        .field(&RangeDequantize::mapping, attribute("mode").optional(),
               names<RangeDequantize::Mapping>(
                   {{"MIN_COMBINED", Ends}, {"MIN_FIRST", ShiftedEnds}, {"SCALED", Symmetric}}))
        .field(&RangeDequantize::narrow, attribute("narrow_range").optional())
        .field(&RangeDequantize::resultType, attribute("dtype").optional())
        .field(&RangeDequantize::axis, attribute("axis").optional(),
               Codec<std::optional<Axis>>{
                   [](const AttributeValue& axis) {
                       return toInteger(axis) == -1 ? std::nullopt : std::optional(Axis(toInteger(axis)));
                   },
                   [](const std::optional<Axis>& axis) { return axis.value_or(Axis(-1)).value(); }});
    const auto fake = [&](const char* type, const Location& min, const Location& max) {
        return dialect.bind<FakeQuantize>(type)
            .field(&FakeQuantize::min, min)
            .field(&FakeQuantize::max, max)
            .field(&FakeQuantize::bits, attribute("num_bits").optional())
            .field(&FakeQuantize::narrow, attribute("narrow_range").optional());
    };
    fake("FakeQuantWithMinMaxArgs", attribute("min").orDefault(-6.0), attribute("max").orDefault(6.0))
        .inputs({"inputs:float32"});
    for (const char* type : {"FakeQuantWithMinMaxVars", "FakeQuantWithMinMaxVarsPerChannel"})
        fake(type, input("min"), input("max")).inputs({"inputs:float32", "min:float32", "max:float32"});
}

void bindReductions(Dialect& dialect) {
    using enum Reduction;
    const auto reduce = [&](const char* type, Reduction reduction, const char* data) {
        dialect.bind<Reduce>(type, {.reduction = reduction, .keepDims = false, .emptyMeansNone = true})
            .inputs({data, "reduction_indices:Tidx"})
            .field(&Reduce::axes, input("reduction_indices"))
            .field(&Reduce::keepDims, attribute("keep_dims").optional());
    };
    for (const auto& [type, reduction] :
         {std::pair{"Sum", Sum}, {"Mean", Mean}, {"Prod", Product}, {"Min", Min}, {"Max", Max}, {"EuclideanNorm", L2}})
        reduce(type, reduction, "input");
    reduce("All", Min, "input:bool");
    reduce("Any", Max, "input:bool");
    for (const bool first : {true, false}) {
        dialect.bind<ArgReduce>(first ? "ArgMax" : "ArgMin", {.largest = first, .keepDims = false, .skipsNan = true})
            .inputs({"input", "dimension:Tidx"})
            .field(&ArgReduce::axis, constantInput("dimension"))
            .field(&ArgReduce::resultType, attribute("output_type").optional());
        dialect.bind<Cumulative>(first ? "Cumsum" : "Cumprod", {.product = !first})
            .inputs({"x", "axis:Tidx"})
            .field(&Cumulative::axis, input("axis"))
            .field(&Cumulative::exclusive, attribute("exclusive").optional())
            .field(&Cumulative::reverse, attribute("reverse").optional());
    }
    const auto best = [&](const char* type, const Location& count) {
        return dialect.bind<TopK>(type, {.indexType = DType::Int32})
            .outputs({"values", "indices"})
            .ignore({"sorted"})
            .field(&TopK::count, count);
    };
    best("TopK", attribute("k")).inputs({"input"});
    best("TopKV2", input("k")).inputs({"input", "k:Tk"}).field(&TopK::indexType, attribute("index_type").optional());
    using kernels::Merge;
    for (const auto& [name, merge] :
         {std::pair{"Sum", Merge::Add}, {"Prod", Merge::Multiply}, {"Min", Merge::Minimum}, {"Max", Merge::Maximum}}) {
        dialect.bind<SegmentReduce>(std::string("Segment") + name, {merge}).inputs({"data", "segment_ids:Tindices"});
        dialect.bind<SegmentReduce>(std::string("UnsortedSegment") + name, {merge})
            .inputs({"data", "segment_ids:Tindices", "num_segments:Tnumsegments"})
            .field(&SegmentReduce::count, input("num_segments"));
    }
}

}  // namespace

void bindPointwise(Dialect& dialect) {
    bindUnaryFunctions(dialect);
    bindBinaryFunctions(dialect);
    bindConversions(dialect);
    bindReductions(dialect);
    for (const auto& [type, distribution] :
         {std::pair{"RandomUniform", Distribution::Uniform}, {"RandomStandardNormal", Distribution::Normal}})
        dialect.bind<Random>(type, {distribution})
            .inputs({"shape"})
            .ignore({"seed"})
            .field(&Random::shape, input("shape"))
            .field(&Random::dtype, attribute("dtype"))
            .field(&Random::seed, attribute("seed2").optional());
}

}  // namespace graphstep::tensorflow
