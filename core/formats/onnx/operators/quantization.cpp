#include "core/formats/onnx/dialect.h"
#include "core/formats/onnx/operators/qlinear_ports.h"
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

void bindQLinearOperators(Dialect& onnx) {
    const auto bindOne = [&](const char* type, OperatorPtr inner) {
        return onnx.bind(type, Quantized{std::move(inner)})
            .domain("com.microsoft")
            .inputs({"X", "X_scale", "X_zero_point?", "Y_scale", "Y_zero_point?"})
            .custom([](NodeReader& reader, Quantized& op) { readQLinearPorts(reader, op); });
    };
    bindOne("QLinearSigmoid", makeOperator(Unary{UnaryFunction::Sigmoid}));
    bindOne("QLinearLeakyRelu", makeOperator(Unary{})).custom([](NodeReader& reader, Quantized& op) {
        const AttributeValue* alpha = reader.attribute("alpha");
        op.inner = makeOperator(Unary{UnaryFunction::LeakyRelu, alpha ? toReal(*alpha) : 0.01});
    });
    bindOne("QLinearSoftmax", makeOperator(Softmax{})).custom([](NodeReader& reader, Quantized& op) {
        const AttributeValue* axis = reader.attribute("axis");
        op.inner = makeOperator(
            Softmax{{Axis(axis ? toInteger(*axis) : -1), toInteger(requiredAttribute(reader, "opset")) < 13}});
    });
    bindOne("QLinearReduceMean", makeOperator(Reduce{})).custom([](NodeReader& reader, Quantized& op) {
        op.inner = makeOperator(Reduce{Reduction::Mean, Operand(toIntegers(requiredAttribute(reader, "axes"))),
                                       toBool(requiredAttribute(reader, "keepdims"))});
    });

    for (const BinaryFunction function : {BinaryFunction::Add, BinaryFunction::Mul})
        onnx.bind(function == BinaryFunction::Add ? "QLinearAdd" : "QLinearMul",
                  Quantized{makeOperator(Elementwise{function})})
            .domain("com.microsoft")
            .inputs({"A", "A_scale", "A_zero_point?", "B", "B_scale", "B_zero_point?", "C_scale", "C_zero_point?"})
            .outputs({"C"})
            .custom([](NodeReader& reader, Quantized& op) { readQLinearPorts(reader, op); });
    onnx.bind("QLinearWhere", Quantized{makeOperator(Where{})})
        .domain("com.microsoft")
        .inputs(
            {"condition", "X", "x_scale", "x_zero_point", "Y", "y_scale", "y_zero_point", "z_scale", "z_zero_point"})
        .outputs({"Z"})
        .custom([](NodeReader& reader, Quantized& op) { readQLinearPorts(reader, op, 1); });
    onnx.bind("QLinearConcat", Quantized{makeOperator(Concat{})})
        .domain("com.microsoft")
        .inputs({"Y_scale", "Y_zero_point", "inputs*"})
        .custom(readQLinearConcatPorts)
        .custom(
            [](NodeReader& reader, Quantized& op) {
                op.inner = makeOperator(Concat{Axis(toInteger(requiredAttribute(reader, "axis")))});
            },
            [](const Quantized& op, Spelling& spelling) {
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
    bindQLinearOperators(onnx);
}

}  // namespace graphstep
