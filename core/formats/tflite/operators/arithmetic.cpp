#include "core/formats/tflite/operators/rows.h"
#include "core/formats/tflite/port_notes.h"
#include "core/ops/generate/random.h"
#include "core/ops/math/cast.h"
#include "core/ops/math/elementwise.h"
#include "core/ops/math/reduce.h"
#include "core/ops/math/segments.h"
#include "core/ops/math/top_k.h"
#include "core/ops/quantization/min_max_quantize.h"

namespace graphstep::tflite {
namespace {

void bindUnaries(Dialect& tflite) {
    using enum UnaryFunction;
    const std::pair<const char*, Unary> rows[] = {
        {"ABS", {Abs}},
        {"NEG", {Neg}},
        {"SIGN", {Sign}},
        {"SQUARE", {Square}},
        {"CEIL", {Ceil}},
        {"FLOOR", {Floor}},
        {"ROUND", {Round}},
        {"SQRT", {Sqrt}},
        {"RSQRT", {Rsqrt}},
        {"EXP", {Exp}},
        {"LOG", {Log}},
        {"SIN", {Sin}},
        {"COS", {Cos}},
        {"TANH", {Tanh}},
        {"LOGISTIC", {Sigmoid}},
        {"HARD_SWISH", {HardSwish}},
        {"ELU", {Elu, 1}},
        {"RELU", {Relu}},
        {"RELU6", {Clip, 0, 6}},
        {"RELU_N1_TO_1", {Clip, -1, 1}},
        {"RELU_0_TO_1", {Clip, 0, 1}},
        {"LOGICAL_NOT", {Not}},
    };
    for (const auto& [type, function] : rows) tflite.bind<Unary>(type, function);
    tflite.bind<Unary>("LEAKY_RELU", {LeakyRelu}).field(&Unary::alpha, attribute("alpha").orDefault(0.0));
    tflite.bind<Unary>("GELU", {Gelu})
        .custom(
            [](NodeReader& reader, Unary& op) {
                if (integerOption(reader, "approximate", 0) != 0) op.function = GeluTanh;
            },
            [](const Unary& op, Spelling& spelling) { spelling.source.set("approximate", op.function == GeluTanh); });
}

void bindBinaries(Dialect& tflite) {
    using enum BinaryFunction;
    for (const auto& [type, function] : {std::pair{"ADD", Add}, {"SUB", Sub}, {"MUL", Mul}, {"DIV", Div}})
        withActivation(tflite.bind<Elementwise>(type, {function})).inputs({"lhs", "rhs"}).ignore({"pot_scale_int16"});
    const std::pair<const char*, BinaryFunction> rows[] = {
        {"FLOOR_MOD", Mod},
        {"MAXIMUM", Max},
        {"MINIMUM", Min},
        {"SQUARED_DIFFERENCE", SquaredDifference},
        {"ATAN2", Atan2},
        {"EQUAL", Equal},
        {"NOT_EQUAL", NotEqual},
        {"LESS", Less},
        {"LESS_EQUAL", LessOrEqual},
        {"GREATER", Greater},
        {"GREATER_EQUAL", GreaterOrEqual},
        {"LOGICAL_AND", And},
        {"LOGICAL_OR", Or},
        {"BITWISE_XOR", BitwiseXor},
        {"STABLEHLO_ADD", Add},
        {"STABLEHLO_MULTIPLY", Mul},
        {"STABLEHLO_MAXIMUM", Max},
        {"STABLEHLO_MINIMUM", Min},
    };
    for (const auto& [type, function] : rows) tflite.bind<Elementwise>(type, {function}).inputs({"lhs", "rhs"});
    tflite.bind<Elementwise>("FLOOR_DIV", {.function = FloorDiv, .computesInFloat64 = true}).inputs({"lhs", "rhs"});
    tflite.bind<Elementwise>("POW", {.function = Pow, .refusesNegativeExponents = true}).inputs({"lhs", "rhs"});
    tflite.bind<Elementwise>("RIGHT_SHIFT", {.function = ShiftRight, .clampsShift = true}).inputs({"lhs", "rhs"});
    tflite.bind<Elementwise>("PRELU", {PRelu}).inputs({"input", weightPort("alpha")});
    tflite.bind<Elementwise>("ADD_N", {.broadcasting = Broadcasting::None}).inputs({"inputs*"});
    tflite.bind<Where>("SELECT", {.picksRows = true}).inputs({"condition", "x", "y"});
    tflite.bind<Where>("SELECT_V2").inputs({"condition", "x", "y"});
}

void bindReductions(Dialect& tflite) {
    using enum Reduction;
    const std::pair<const char*, Reduction> rows[] = {
        {"MEAN", Mean},      {"SUM", Sum},        {"REDUCE_PROD", Product}, {"REDUCE_MAX", Max},
        {"REDUCE_MIN", Min}, {"REDUCE_ANY", Max}, {"REDUCE_ALL", Min},
    };
    for (const auto& [type, reduction] : rows)
        tflite
            .bind<Reduce>(type,
                          {.reduction = reduction, .keepDims = false, .emptyMeansNone = true, .startsFinite = true})
            .inputs({"input", int32Port("axes")})
            .field(&Reduce::axes, input("axes"))
            .field(&Reduce::keepDims, attribute("keep_dims").optional());
    for (const auto& [type, largest] : {std::pair{"ARG_MAX", true}, {"ARG_MIN", false}})
        tflite.bind<ArgReduce>(type, {.largest = largest, .keepDims = false, .skipsNan = true})
            .inputs({"input", int32Port("axis")})
            .field(&ArgReduce::axis, constantInput("axis"))
            .field(&ArgReduce::resultType, attribute("output_type").optional())
            .whenNew([](const ArgReduce& op, const PortFacts&, Source& source) {
                source.set("output_type", op.resultType);
            });
    tflite.bind<Cumulative>("CUMSUM")
        .inputs({"input", int32Port("axis")})
        .field(&Cumulative::axis, input("axis"))
        .field(&Cumulative::exclusive, attribute("exclusive").optional())
        .field(&Cumulative::reverse, attribute("reverse").optional());
    using kernels::Merge;
    tflite.bind<SegmentReduce>("SEGMENT_SUM").inputs({"data", "segment_ids"});
    for (const auto& [name, merge] :
         {std::pair{"SUM", Merge::Add}, {"PROD", Merge::Multiply}, {"MAX", Merge::Maximum}, {"MIN", Merge::Minimum}})
        tflite.bind<SegmentReduce>(std::string("UNSORTED_SEGMENT_") + name, {merge})
            .inputs({"data", "segment_ids", "num_segments"})
            .field(&SegmentReduce::count, input("num_segments"));
    tflite.bind<TopK>("TOPK_V2", {.indexType = DType::Int32})
        .inputs({"input", PortSpec("k").of({DType::Int32, DType::Int16})})
        .outputs({"values", "indices"})
        .field(&TopK::count, input("k"))
        .field(&TopK::indexType, attribute(outputPrefix(1) + "dtype").optional());
}

void bindConversions(Dialect& tflite) {
    const Location type = attribute(outputPrefix(0) + "dtype");
    tflite.bind<Cast>("CAST", {.clampsToIntegers = true})
        .ignore({"in_data_type", "out_data_type"})
        .field(&Cast::to, type);
    tflite.bind<Cast>("BITCAST", {.reinterprets = true}).field(&Cast::to, type);
    // These two pass the real values on, and their ports tell the rest.
    tflite.bind<Cast>("DEQUANTIZE", {DType::Float32}).readOnly();
    tflite.bind<Cast>("QUANTIZE", {DType::Float32}).readOnly().custom([](NodeReader& reader, Cast&) {
        if (!hasQuantizedResult(reader)) throw Error("its result has no scale");
    });
    tflite.bind<FakeQuantize>("FAKE_QUANT")
        .field(&FakeQuantize::min, attribute("min"))
        .field(&FakeQuantize::max, attribute("max"))
        .field(&FakeQuantize::bits, attribute("num_bits"))
        .field(&FakeQuantize::narrow, attribute("narrow_range").optional());
}

void bindDraws(Dialect& tflite) {
    using enum Distribution;
    for (const auto& [type, distribution] : {std::pair{"RANDOM_UNIFORM", Uniform}, {"RANDOM_STANDARD_NORMAL", Normal}})
        tflite.bind<Random>(type, {.distribution = distribution, .dtype = DType::Float32})
            .inputs({"shape"})
            .ignore({"seed2"})
            .field(&Random::shape, input("shape"))
            .field(&Random::seed, attribute("seed").optional());
    tflite.bind<Multinomial>("MULTINOMIAL")
        .inputs({"logits", "num_samples"})
        .ignore({"seed2"})
        .field(&Multinomial::samples, constantInput("num_samples"))
        .field(&Multinomial::dtype, attribute(outputPrefix(0) + "dtype").optional())
        .field(&Multinomial::seed, attribute("seed").optional());
}

}  // namespace

void bindArithmetic(Dialect& tflite) {
    for (const auto bind : {bindUnaries, bindBinaries, bindReductions, bindConversions, bindDraws}) bind(tflite);
}

}  // namespace graphstep::tflite
