#include "core/formats/onnx/operators/qlinear_ports.h"

namespace graphstep {
namespace {

QuantizationOperands qlinearParametersAt(NodeReader& reader, int scale) {
    QuantizationOperands operands{reader.operandAt(scale), reader.operandAt(scale + 1)};
    if (!operands.present()) throw Error("an operand has no scale");
    return operands;
}

void readQLinearOperands(NodeReader& reader, Quantized& op, int first, int end) {
    op.inputs.resize(reader.node().inputs.size());
    for (int position = first; position < end; position += 3) {
        const QuantizationOperands parameters = qlinearParametersAt(reader, position + 1);
        op.inputs[position] = parameters;
        op.dataInputs.push_back(position);
    }
    if (first >= end) throw Error("it has no operand");
}

}  // namespace

void readQLinearPorts(NodeReader& reader, Quantized& op, int firstOperand) {
    for (int position = 0; position < firstOperand; ++position) op.dataInputs.push_back(position);
    // The result's zero point may be left out.
    const int resultScale = firstOperand + (reader.node().portCount() - firstOperand - 1) / 3 * 3;
    readQLinearOperands(reader, op, firstOperand, resultScale);
    op.results = {{qlinearParametersAt(reader, resultScale)}};
}

void readQLinearConcatPorts(NodeReader& reader, Quantized& op) {
    readQLinearOperands(reader, op, 2, reader.node().portCount());
    op.results = {{qlinearParametersAt(reader, 0)}};
}

}  // namespace graphstep
