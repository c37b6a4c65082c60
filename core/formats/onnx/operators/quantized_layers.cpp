// Convolutions, matrix products and pools on quantized data, ONNX Runtime's own included.

#include "core/formats/onnx/operators/layer_fields.h"
#include "core/formats/onnx/operators/qlinear_ports.h"
#include "core/ops/nn/pooling.h"
#include "core/ops/quantization/qlinear_conv_matmul.h"

namespace graphstep {
namespace {

/// Without a window to tell the rank, the data is taken to be images.
void readChannelsLast(NodeReader& reader, SlidingWindow& window, int rank) {
    const AttributeValue* last = reader.attribute("channels_last");
    if (last && toBool(*last))
        window.layout = Layout::channelsLast(window.size.empty() ? rank : static_cast<int>(window.size.size()) + 2);
}

void readConvolutionOrder(NodeReader& reader, QuantizedConvolution& op) {
    const WeightPtr& weights = reader.constant(reader.position("w"));
    readChannelsLast(reader, op, weights ? static_cast<int>(weights->extents.size()) : 4);
}

void readQLinearAverage(NodeReader& reader, Quantized& op) {
    readQLinearPorts(reader, op);
    Pooling pool = *op.inner->as<Pooling>();
    if (!pool.global) {
        // A row of its own reads the attributes, since the pool is not this row's family.
        static const Binding row = [] {
            Binding binding;
            withOnnxPooling(Row<Pooling>(binding, {}))
                .field(&Pooling::countsPadding, attribute("count_include_pad").optional());
            return binding;
        }();
        for (const Binding::Field& field : row.fields) field.read(reader, &pool);
        pool.padsToFit = pool.countsPadding && pool.rounding == WindowRounding::TowardZero;
    }
    readChannelsLast(reader, pool, 4);
    op.inner = makeOperator(std::move(pool));
}

void bindQuantizedConvolutions(Dialect& onnx) {
    const auto linear = [&] {
        return withOnnxConvolution(onnx.bind<QuantizedConvolution>("QLinearConv"))
            .inputs({"x", "x_scale", "x_zero_point", learnedPort("w"), "w_scale", "w_zero_point", "y_scale",
                     "y_zero_point", learnedPort("B?")})
            .outputs({"y"})
            .dataOrder(
                {"x", "w", "B", "x_scale", "x_zero_point", "w_scale", "w_zero_point", "y_scale", "y_zero_point"});
    };
    linear().since(10);
    linear().domain(microsoftDomain).custom(readConvolutionOrder);
    withOnnxConvolution(onnx.bind<QuantizedConvolution>("ConvInteger"))
        .since(10)
        .inputs({"x", learnedPort("w"), "x_zero_point?", "w_zero_point?"})
        .outputs({"y"})
        .dataOrder({"x", "w", "", "", "x_zero_point", "", "w_zero_point"});
    for (const bool global : {false, true})
        onnx.bind(global ? "QLinearGlobalAveragePool" : "QLinearAveragePool",
                  Quantized{makeOperator(Pooling{.kind = kernels::PoolKind::Average, .global = global})})
            .domain(microsoftDomain)
            .inputs({"X", "x_scale", "x_zero_point?", "y_scale", "y_zero_point?"})
            .custom(readQLinearAverage);
}

void bindQuantizedProducts(Dialect& onnx) {
    onnx.bind<QuantizedMatMul>("QLinearMatMul")
        .since(10)
        .inputs({"a", "a_scale", "a_zero_point", "b", "b_scale", "b_zero_point", "y_scale", "y_zero_point"})
        .outputs({"y"})
        .dataOrder({"a", "b", "", "a_scale", "a_zero_point", "b_scale", "b_zero_point", "y_scale", "y_zero_point"});
    onnx.bind<QuantizedMatMul>("MatMulInteger")
        .since(10)
        .inputs({"A", "B", "a_zero_point?", "b_zero_point?"})
        .dataOrder({"A", "B", "", "", "a_zero_point", "", "b_zero_point"});
    onnx.bind<QuantizedMatMul>("MatMulIntegerToFloat")
        .domain(microsoftDomain)
        .inputs({"A", "B", "a_scale", "b_scale", "a_zero_point?", "b_zero_point?", "bias?"})
        .dataOrder({"A", "B", "bias", "a_scale", "a_zero_point", "b_scale", "b_zero_point"});
    onnx.bind<QuantizedMatMul>("DynamicQuantizeMatMul", {.quantizesLeft = true})
        .domain(microsoftDomain)
        .inputs({"A", "B", "b_scale", "b_zero_point?", "bias?"})
        .dataOrder({"A", "B", "bias", "", "", "b_scale", "b_zero_point"});
    withOnnxProduct(onnx.bind<QuantizedMatMul>("QGemm"), &MatMul::scale)
        .domain(microsoftDomain)
        .inputs({"A", "a_scale", "a_zero_point", "B", "b_scale", "b_zero_point", "C?", "y_scale?", "y_zero_point?"})
        .dataOrder({"A", "B", "C", "a_scale", "a_zero_point", "b_scale", "b_zero_point", "y_scale", "y_zero_point"});
    // `accuracy_level` only permits less precise arithmetic.
    onnx.bind<PackedMatMul>("MatMulNBits")
        .domain(microsoftDomain)
        .when(isZeroOrAbsent("weight_prepacked"))
        .inputs({"A", learnedPort("B"), learnedPort("scales"), "zero_points?", "g_idx?", learnedPort("bias?")})
        .field(&PackedMatMul::features, attribute("K"))
        .field(&PackedMatMul::units, attribute("N"))
        .field(&PackedMatMul::bits, attribute("bits").optional())
        .field(&PackedMatMul::blockSize, attribute("block_size"))
        .ignore({"accuracy_level"});
}

}  // namespace

void bindOnnxQuantizedLayers(Dialect& onnx) {
    bindQuantizedConvolutions(onnx);
    bindQuantizedProducts(onnx);
}

}  // namespace graphstep
