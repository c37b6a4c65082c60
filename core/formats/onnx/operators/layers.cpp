// Matrix products, softmax and normalization.

#include "core/formats/onnx/operators/layer_fields.h"
#include "core/formats/onnx/types.h"
#include "core/ops/math/matmul.h"
#include "core/ops/nn/normalization.h"

namespace graphstep {
namespace {

DType stashTypeFrom(const AttributeValue& value) {
    const DType dtype = dtypeOfOnnx(toInteger(value));
    if (!isFloat(dtype)) throw Error("{} is not a floating-point type", textOf(value));
    return dtype;
}

void trainIfStatisticsAreWanted(NodeReader& reader, BatchNormalization& op) {
    op.training =
        std::ranges::count_if(reader.node().outputs, [](ValueId output) { return static_cast<bool>(output); }) > 1;
}

void bindOnnxSoftmax(Dialect& onnx, std::string_view type, kernels::SoftmaxKind kind) {
    const auto row = [&](AxisRun run) {
        return onnx.bind(type, Softmax{run, kind})
            .inputs({"input"})
            .outputs({"output"})
            .field(&Softmax::axis, attribute("axis").optional());
    };
    row({Axis(1), true}).until(13);
    row({Axis(-1), false}).since(13);
}

void bindOnnxNormalizations(Dialect& onnx) {
    const Location epsilon = attribute("epsilon").optional();
    const auto batch = [&](const char* mean, const char* variance) {
        using enum PortSpec::Role;
        return onnx.bind<BatchNormalization>("BatchNormalization")
            .inputs({"X", learnedPort("scale"), learnedPort("B"), PortSpec(mean).as(Auxiliary),
                     PortSpec(variance).as(Auxiliary)})
            .field(&BatchNormalization::epsilon, epsilon)
            .field(&BatchNormalization::momentum, attribute("momentum").optional());
    };
    const auto early = [&] {
        return batch("mean", "var")
            .outputs({"Y", "mean?", "var?", "saved_mean?", "saved_var?"})
            .custom(trainIfStatisticsAreWanted);
    };
    // Before version 7 the parameters were vectors whatever `spatial` said.
    early().until(7).ignore({"is_test", "spatial"});
    early().since(7).until(14).field(&BatchNormalization::perChannel, attribute("spatial").optional());
    batch("input_mean", "input_var")
        .since(14)
        .outputs({"Y", "running_mean?", "running_var?"})
        .field(&BatchNormalization::training, attribute("training_mode").optional());

    const auto layer = [&](std::string_view type, bool centers) {
        return onnx.bind(type, LayerNormalization{{Axis(-1), true}, 1e-5, centers})
            .field(&LayerNormalization::axis, attribute("axis").optional())
            .field(&LayerNormalization::epsilon, epsilon)
            .field(&LayerNormalization::statisticsType, attribute("stash_type").orDefault(1),
                   Codec<DType>{stashTypeFrom});
    };
    // ONNX Runtime's optimizer writes these two into the default domain at any version.
    layer("LayerNormalization", true)
        .inputs({"X", learnedPort("Scale"), learnedPort("B?")})
        .outputs({"Y", "Mean?", "InvStdDev?"});
    layer("SimplifiedLayerNormalization", false).inputs({"X", learnedPort("scale")}).outputs({"Y", "inv_std_var?"});
    layer("RMSNormalization", false).since(23).inputs({"X", learnedPort("scale")});

    onnx.bind<GroupNormalization>("InstanceNormalization")
        .inputs({"input", learnedPort("scale"), learnedPort("B")})
        .outputs({"output"})
        .field(&GroupNormalization::epsilon, epsilon);
    const auto group = [&](bool scalesGroups) {
        return onnx.bind<GroupNormalization>("GroupNormalization", {.scalesGroups = scalesGroups})
            .inputs({"X", learnedPort("scale"), learnedPort("bias")})
            .field(&GroupNormalization::groups, attribute("num_groups"))
            .field(&GroupNormalization::epsilon, epsilon);
    };
    group(true).since(18).until(21);
    group(false).since(21).ignore({"stash_type"});

    onnx.bind<LpNormalization>("LpNormalization")
        .inputs({"input"})
        .outputs({"output"})
        .field(&LpNormalization::axis, attribute("axis").optional())
        .field(&LpNormalization::power, attribute("p").optional());
    onnx.bind<Standardization>("MeanVarianceNormalization", {{0, 2, 3}})
        .since(9)
        .field(&Standardization::axes, attribute("axes").optional())
        .field(&Standardization::epsilon, attribute("epsilon").optional());
    onnx.bind<LocalResponseNormalization>("LRN")
        .field(&LocalResponseNormalization::size, attribute("size"))
        .field(&LocalResponseNormalization::alpha, attribute("alpha").optional())
        .field(&LocalResponseNormalization::beta, attribute("beta").optional())
        .field(&LocalResponseNormalization::bias, attribute("bias").optional());
}

}  // namespace

void bindOnnxLayers(Dialect& onnx) {
    onnx.bind<MatMul>("MatMul").inputs({"A", "B"});
    const auto gemm = [&](const Gemm& preset) {
        return withOnnxProduct(onnx.bind("Gemm", preset), &Gemm::alpha)
            .inputs({"A", "B", "C?"})
            .field(&Gemm::beta, attribute("beta").optional());
    };
    // A graph of no particular version is exported in an earlier opset.
    gemm({.leftOfAnyRank = true}).since(29).when([](NodeReader& reader) { return reader.node().source->version != 0; });
    gemm({}).ignore({"broadcast"});
    bindOnnxSoftmax(onnx, "Softmax", kernels::SoftmaxKind::Plain);
    bindOnnxSoftmax(onnx, "LogSoftmax", kernels::SoftmaxKind::Log);
    bindOnnxSoftmax(onnx, "Hardmax", kernels::SoftmaxKind::Hard);
    bindOnnxNormalizations(onnx);
}

}  // namespace graphstep
