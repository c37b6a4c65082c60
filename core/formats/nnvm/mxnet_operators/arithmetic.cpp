#include "core/formats/nnvm/mxnet_dialect.h"
#include "core/formats/nnvm/spelling.h"
#include "core/ops/math/elementwise.h"
#include "core/ops/math/matmul.h"
#include "core/ops/math/reduce.h"
#include "core/ops/math/top_k.h"
#include "core/ops/nn/fused.h"
#include "core/ops/nn/loss_head.h"
#include "core/ops/shape/identity.h"

#include <numbers>

namespace graphstep {
namespace {

void bindMxnetFunctions(Dialect& mxnet) {
    using enum UnaryFunction;
    const std::pair<const char*, UnaryFunction> functions[] = {{"arccos", Acos},
                                                               {"arccosh", Acosh},
                                                               {"arcsin", Asin},
                                                               {"arcsinh", Asinh},
                                                               {"arctan", Atan},
                                                               {"arctanh", Atanh},
                                                               {"cbrt", Cbrt},
                                                               {"cos", Cos},
                                                               {"cosh", Cosh},
                                                               {"erf", Erf},
                                                               {"expm1", Expm1},
                                                               {"fix", Trunc},
                                                               {"gamma", Gamma},
                                                               {"gammaln", LogGamma},
                                                               {"log10", Log10},
                                                               {"log1p", Log1p},
                                                               {"rcbrt", Rcbrt},
                                                               {"reciprocal", Reciprocal},
                                                               {"rint", RoundDown},
                                                               {"rsqrt", Rsqrt},
                                                               {"sign", Sign},
                                                               {"sin", Sin},
                                                               {"sinh", Sinh},
                                                               {"softsign", Softsign},
                                                               {"square", Square},
                                                               {"tan", Tan},
                                                               {"_contrib_round_ste", RoundAway},
                                                               {"_contrib_sign_ste", Sign}};
    for (const auto& [name, function] : functions) mxnet.bind(name, Unary{function});
    mxnet.bind("degrees", Unary{Affine, 180 / std::numbers::pi});
    mxnet.bind("radians", Unary{Affine, std::numbers::pi / 180});
    mxnet.bind("hard_sigmoid", Unary{HardSigmoid, 0.2, 0.5})
        .field(&Unary::alpha, attribute("alpha").optional())
        .field(&Unary::beta, attribute("beta").optional());
    mxnet.bind<SmoothL1>("smooth_l1").field(&SmoothL1::sigma, attribute("scalar").optional());

    const std::pair<const char*, UnaryFunction> activations[] = {
        {"relu", Relu},         {"sigmoid", Sigmoid},        {"tanh", Tanh}, {"softrelu", Softplus},
        {"softsign", Softsign}, {"log_sigmoid", LogSigmoid}, {"mish", Mish}};
    for (const auto& [name, function] : activations) mxnet.bind("Activation", Unary{function}).where("act_type", name);

    const auto leaky = [&](const char* name, Unary preset) {
        return mxnet.bind("LeakyReLU", preset)
            .where("act_type", name, name == std::string_view("leaky"))
            .ignore({"slope", "lower_bound", "upper_bound"});
    };
    leaky("leaky", {LeakyRelu, 0.25}).field(&Unary::alpha, attribute("slope").optional());
    leaky("elu", {Elu, 0.25}).field(&Unary::alpha, attribute("slope").optional());
    leaky("selu", {Selu, 1.6732632423543772, 1.0507009873554805});
    leaky("gelu", {Gelu});
    leaky("rrelu", {LeakyRelu}).outputs({"output", hiddenPort("mask")}).custom([](NodeReader& reader, Unary& op) {
        op.alpha = (realAt(reader, "lower_bound", 0.125) + realAt(reader, "upper_bound", 0.334)) / 2;
    });
    mxnet.bind("LeakyReLU", Elementwise{BinaryFunction::PRelu, Broadcasting::AlongAxis, Axis(1)})
        .where("act_type", "prelu")
        .inputs({"data", weightPort("gamma")})
        .ignore({"slope", "lower_bound", "upper_bound"});
}

/// One function's names: for equal shapes (the scalar forms derive from it), its older spelling, and with broadcasting.
struct MxnetBinary {
    BinaryFunction function;
    std::string plain;
    std::string old;
    std::string broadcasting;
};

void bindMxnetBinary(Dialect& mxnet) {
    using enum BinaryFunction;
    const MxnetBinary rows[] = {{Add, "plus", "Plus", "add"},
                                {Sub, "minus", "Minus", "sub"},
                                {Mul, "mul", "Mul", "mul"},
                                {Div, "div", "Div", "div"},
                                {ModOrZero, "mod", "Mod", "mod"},
                                {Pow, "power", "Power", "power"},
                                {Max, "maximum", "Maximum", "maximum"},
                                {Min, "minimum", "Minimum", "minimum"},
                                {Hypot, "hypot", "Hypot", "hypot"},
                                {Equal, "equal", "Equal", "equal"},
                                {NotEqual, "not_equal", "Not_Equal", "not_equal"},
                                {Greater, "greater", "Greater", "greater"},
                                {GreaterOrEqual, "greater_equal", "Greater_Equal", "greater_equal"},
                                {Less, "lesser", "Lesser", "lesser"},
                                {LessOrEqual, "lesser_equal", "Lesser_Equal", "lesser_equal"},
                                {And, "logical_and", "Logical_And", "logical_and"},
                                {Or, "logical_or", "Logical_Or", "logical_or"},
                                {Xor, "logical_xor", "Logical_Xor", "logical_xor"}};
    for (const MxnetBinary& row : rows) {
        Elementwise op{.function = row.function, .numericTruth = true};
        mxnet.bind("broadcast_" + row.broadcasting, op).inputs({"lhs", "rhs"});
        op.broadcasting = Broadcasting::None;
        const std::string name = row.function <= Div ? "elemwise_" + row.broadcasting : "_" + row.plain;
        mxnet.bind(name, op).inputs({"lhs", "rhs"});
        mxnet.alias("_" + row.old, name);
        if (row.function <= Div) mxnet.alias("_" + row.plain, name);

        std::string oldScalar = row.old + "Scalar";
        std::erase(oldScalar, '_');
        for (const bool first : {false, true}) {
            if (first && row.function != Sub && row.function != Div && row.function != ModOrZero && row.function != Pow)
                continue;
            op.scalarFirst = first;
            const std::string scalar = (first ? "_r" : "_") + row.plain + "_scalar";
            mxnet.bind(scalar, op)
                .field(&Elementwise::scalar, attribute("scalar").orDefault(1))
                .custom([](NodeReader& reader, Elementwise& read) {
                    read.promotesIntegers = !flagAt(reader, "is_int", true);
                });
            mxnet.alias((first ? "_R" : "_") + oldScalar, scalar);
        }
    }
    mxnet.bind("add_n", Elementwise{Add, Broadcasting::None}).inputs({PortSpec("args*").countedBy("num_args")});
}

void bindMxnetReductions(Dialect& mxnet) {
    for (const bool largest : {true, false})
        mxnet.bind(largest ? "argmax" : "argmin", ArgReduce{.largest = largest, .resultType = DType::Unknown})
            .field(&ArgReduce::axis, attribute("axis").optional())
            .field(&ArgReduce::keepDims, attribute("keepdims").orDefault(0))
            .custom([](NodeReader& reader, ArgReduce& op) {
                if (reader.version() < 905 && op.axis == Axis(-1)) op.axis.reset();  // That was the word for all axes.
                op.neverScalar = !hasNumpyShapes(reader.node().source->version);
            });
    mxnet.bind("argmax_channel", ArgReduce{.axis = Axis(1), .keepDims = false, .resultType = DType::Unknown});
    mxnet.bind("norm", Reduce{.neverScalar = true})
        .when([](NodeReader& reader) { return !reader.attribute("out_dtype"); })
        .field(&Reduce::reduction, attribute("ord").orDefault(2),
               names<Reduction>({{"1", Reduction::L1}, {"2", Reduction::L2}}))
        .field(&Reduce::axes, attribute("axis").optional(), tupleOperandCodec())
        .field(&Reduce::keepDims, attribute("keepdims").orDefault(0));

    // With the axis None they work on the flattened data, which no row covers.
    static constexpr auto alongAxis = [](NodeReader& reader) {
        return !reader.node().source->find("axis") || reader.attribute("axis");
    };
    const auto sorting = [&](const char* name, const TopK& preset) {
        return mxnet.bind(name, preset)
            .when(alongAxis)
            .field(&TopK::axis, attribute("axis").optional())
            .field(&TopK::largest, attribute("is_ascend").optional(),
                   Codec<bool>{[](const AttributeValue& value) { return !toBool(value); },
                               [](const bool& largest) { return plainCodec<bool>().encode(!largest); }})
            .field(&TopK::indexType, attribute("dtype").optional());
    };
    sorting("sort", {.largest = false, .indexType = DType::Int32}).outputs({"output", hiddenPort("indices")});
    sorting("argsort", {.largest = false, .indexType = DType::Float32, .givesValues = false});
    for (const std::string_view result : {"indices", "value", "both"}) {
        auto row = sorting("topk", {.indexType = DType::Float32, .givesValues = result != "indices"});
        row.when([result](NodeReader& reader) {
            return wordAt(reader, "ret_typ", "indices") == result && alongAxis(reader);
        });
        row.custom([](NodeReader& reader, TopK& op) {
            if (const std::int64_t k = integerAt(reader, "k", 1); k > 0) op.count = Operand(Ints{k});
        });
        if (result == "both") row.outputs({"output0", "output1"});
    }
}

void bindMxnetProducts(Dialect& mxnet) {
    mxnet.bind<Dot>("dot")
        .inputs({"lhs", "rhs"})
        .field(&Dot::transposeLeft, attribute("transpose_a").optional())
        .field(&Dot::transposeRight, attribute("transpose_b").optional())
        .ignore({"forward_stype"});
    for (const char* name : {"batch_dot", "_linalg_gemm2"})
        mxnet.bind<MatMul>(name)
            .when([](NodeReader& reader) { return integerAt(reader, "axis", -2) == -2; })
            .inputs({"lhs", "rhs"})
            .field(&MatMul::transposeLeft, attribute("transpose_a").optional())
            .field(&MatMul::transposeRight, attribute("transpose_b").optional())
            .field(&MatMul::scale, attribute("alpha").optional())
            .whenNew([](const MatMul& op, const PortFacts& ports, Source& source) {
                requireMatrices(ports);
                const Shape left = ports.input(0).shape.value_or(Shape(2));
                const Shape right = ports.input(1).shape.value_or(Shape(2));
                if (!std::equal(left.begin(), left.end() - 2, right.begin(), right.end() - 2))
                    throw Error("it does not broadcast");
                if (source.type == "batch_dot" && (left.size() < 3 || op.scale != 1))
                    throw Error("it takes batches, and has no scale");
            })
            .ignore({"forward_stype"});
}

void bindMxnetQuantization(Dialect& mxnet) {
    static constexpr auto readOutputType = [](NodeReader& reader, MinMaxQuantize& op) {
        const std::string type = wordAt(reader, "out_type");
        const bool neverNegative = realAt(reader, "min_calib_range", -1) >= 0;
        if (!type.empty())
            op.to = type != "auto" ? plainCodec<DType>().decode(type) : neverNegative ? DType::UInt8 : DType::Int8;
    };
    const auto bindConversion = [&](const char* name, DType usual) {
        return mxnet.bind(name, MinMaxQuantize{usual})
            .inputs({"data", "min_range", "max_range"})
            .outputs({"output", "min_output", "max_output"})
            .custom(readOutputType)
            .ignore({"max_calib_range"});
    };
    bindConversion("_contrib_quantize", DType::UInt8);
    bindConversion("_contrib_quantize_v2", DType::Int8).inputs({"data"});
    bindConversion("_contrib_requantize", DType::Int8);
    bindConversion("_contrib_dequantize", DType::Float32).outputs({"output"});
    for (const char* name : {"_sg_mkldnn_conv", "_sg_mkldnn_fully_connected", "_CachedOp"})
        mxnet.bind<Fused>(name)
            .inputs({"data*"})
            .outputs({"output*"})
            .field(&Fused::body, attribute("subgraph0"))
            .field(&Fused::quantized, attribute("quantized").optional())
            .ignore({"with_bn", "with_relu", "with_act", "with_eltwise", "with_sum", "with_postsum_relu",
                     "with_postsum_act", "min_calib_range", "max_calib_range", "enable_float_output",
                     "channel_wise_quantize", "static_alloc", "static_shape"});
}

}  // namespace

void bindMxnetArithmetic(Dialect& mxnet) {
    bindMxnetFunctions(mxnet);
    bindMxnetBinary(mxnet);
    bindMxnetReductions(mxnet);
    bindMxnetProducts(mxnet);
    bindMxnetQuantization(mxnet);
    for (const char* name : {"_copy", "identity", "BlockGrad", "stop_gradient", "make_loss", "_CrossDeviceCopy"})
        mxnet.bind<Identity>(name);
    mxnet.bind<Identity>("MakeLoss").ignore({"grad_scale", "valid_thresh", "normalization"});
    mxnet.bind<Identity>("cast_storage").ignore({"stype"});
    mxnet.bind<Identity>("_contrib_gradientmultiplier").ignore({"scalar", "is_int"});
    mxnet.bind<Identity>("_identity_with_attr_like_rhs").inputs({"lhs", "rhs"});
    mxnet.bind("Dropout", Dropout{.numericMask = true})
        .where("mode", "training", true)
        .outputs({"output", hiddenPort("mask")})
        .ignore({"p", "axes"});
    mxnet.bind("Dropout", Dropout{.training = Operand(Tensor::scalar(true)), .numericMask = true})
        .when([](NodeReader& reader) { return wordAt(reader, "mode") == "always" && tupleAt(reader, "axes").empty(); })
        .outputs({"output", hiddenPort("mask")})
        .field(&Dropout::ratio, attribute("p").optional());
}

}  // namespace graphstep
