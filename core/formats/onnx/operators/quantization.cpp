#include "core/formats/onnx/dialect.h"
#include "core/formats/onnx/type_codes.h"
#include "core/ops/math/elementwise.h"
#include "core/ops/math/reduce.h"
#include "core/ops/nn/softmax.h"
#include "core/ops/quantization/quantize_linear.h"
#include "core/ops/shape/concat.h"

namespace graphstep {
namespace {

const AttributeValue& requiredAttribute(NodeReader& reader, const char* name) {
    const AttributeValue* value = reader.attribute(name);
    if (!value) throw Error("the attribute '{}' is missing", name);
    return *value;
}

void bindOnnxOnLevels(Dialect& onnx) {
    const auto bindOne = [&](const char* type, OperatorPtr inner) {
        return onnx.bind(type, OnLevels{std::move(inner)})
            .domain("com.microsoft")
            .inputs({"X", "X_scale", "X_zero_point?", "Y_scale", "Y_zero_point?"})
            .dataOrder({"Y_scale", "Y_zero_point", "X", "X_scale", "X_zero_point"});
    };
    bindOne("QLinearSigmoid", makeOperator(Unary{UnaryFunction::Sigmoid}));
    bindOne("QLinearLeakyRelu", nullptr).custom([](NodeReader& reader, OnLevels& op) {
        const AttributeValue* alpha = reader.attribute("alpha");
        op.inner = makeOperator(Unary{UnaryFunction::LeakyRelu, alpha ? toReal(*alpha) : 0.01});
    });
    bindOne("QLinearSoftmax", nullptr).custom([](NodeReader& reader, OnLevels& op) {
        const AttributeValue* axis = reader.attribute("axis");
        op.inner = makeOperator(
            Softmax{{Axis(axis ? toInteger(*axis) : -1), toInteger(requiredAttribute(reader, "opset")) < 13}});
    });
    bindOne("QLinearReduceMean", nullptr).custom([](NodeReader& reader, OnLevels& op) {
        op.inner = makeOperator(Reduce{Reduction::Mean, Operand(toIntegers(requiredAttribute(reader, "axes"))),
                                       toBool(requiredAttribute(reader, "keepdims"))});
    });

    for (const BinaryFunction function : {BinaryFunction::Add, BinaryFunction::Mul})
        onnx.bind(function == BinaryFunction::Add ? "QLinearAdd" : "QLinearMul",
                  OnLevels{makeOperator(Elementwise{function})})
            .domain("com.microsoft")
            .inputs({"A", "A_scale", "A_zero_point?", "B", "B_scale", "B_zero_point?", "C_scale", "C_zero_point?"})
            .outputs({"C"})
            .dataOrder({"C_scale", "C_zero_point", "A", "A_scale", "A_zero_point", "B", "B_scale", "B_zero_point"});
    onnx.bind("QLinearWhere", OnLevels{makeOperator(Where{}), 1})
        .domain("com.microsoft")
        .inputs(
            {"condition", "X", "x_scale", "x_zero_point", "Y", "y_scale", "y_zero_point", "z_scale", "z_zero_point"})
        .outputs({"Z"})
        .dataOrder(
            {"condition", "z_scale", "z_zero_point", "X", "x_scale", "x_zero_point", "Y", "y_scale", "y_zero_point"});
    onnx.bind<OnLevels>("QLinearConcat")
        .domain("com.microsoft")
        .inputs({"Y_scale", "Y_zero_point", "inputs*"})
        .custom(
            [](NodeReader& reader, OnLevels& op) {
                op.inner = makeOperator(Concat{Axis(toInteger(requiredAttribute(reader, "axis")))});
            },
            [](const OnLevels& op, Spelling& spelling) {
                if (const auto* concat = op.inner->as<Concat>()) spelling.source.set("axis", concat->axis.value());
            });
}

}  // namespace

void bindOnnxQuantization(Dialect& onnx) {
    // Each opset only added attributes, whose defaults are the earlier meaning.
    for (const char* domain : {"", "com.microsoft"}) {
        const auto bindQuantize = [&](const char* type, bool inverse) {
            return onnx.bind(type, Quantize{inverse})
                .domain(domain)
                .when(hasSupportedType("output_dtype"))
                .outputs({"y"})
                .field(&Quantize::axis, attribute("axis").optional())
                .field(&Quantize::blockSize, attribute("block_size").optional())
                .field(&Quantize::resultType, attribute("output_dtype").optional(), onnxTypeCodec());
        };
        bindQuantize("QuantizeLinear", false)
            .inputs({"x", "y_scale", "y_zero_point?"})
            .field(&Quantize::precision, attribute("precision").optional(), onnxTypeCodec())
            .field(&Quantize::saturate, attribute("saturate").optional());
        bindQuantize("DequantizeLinear", true).inputs({"x", "x_scale", "x_zero_point?"});
    }
    onnx.bind<DynamicQuantize>("DynamicQuantizeLinear").inputs({"x"}).outputs({"y", "y_scale", "y_zero_point"});
    bindOnnxOnLevels(onnx);
}

}  // namespace graphstep
