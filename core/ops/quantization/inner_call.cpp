#include "core/ops/quantization/inner_call.h"

#include "core/ops/port_facts.h"

namespace graphstep {
namespace {

/// Has no scale for a port that is not quantized.
Quantization quantizationInRun(const QuantizationOperands& operands, const Execution& io) {
    if (!operands.present()) return {};
    if (operands.blockSize != 0)
        return {io.operand(operands.scale).cast(DType::Float32), {}, *operands.axis, operands.blockSize};
    const auto asList = [](const Tensor& tensor, DType dtype) { return tensor.cast(dtype).reshaped({tensor.count()}); };
    const Tensor& zeroPoint = io.operand(operands.zeroPoint);
    return {asList(io.operand(operands.scale), DType::Float32),
            zeroPoint ? asList(zeroPoint, DType::Int64) : Tensor::list(Ints{0}), operands.axis.value_or(Axis())};
}

const Quantization* quantizationIn(const std::vector<Quantization>& ports, int index) {
    return index >= 0 && index < std::ssize(ports) && ports[index].scale ? &ports[index] : nullptr;
}

}  // namespace

InnerCall::InnerCall(const Quantized& quantized, const Execution& execution) : op(quantized), io(execution) {
    for (const QuantizationOperands& input : op.inputs) m_inputs.push_back(quantizationInRun(input, io));
    for (const Quantized::Result& result : op.results) m_outputs.push_back(quantizationInRun(result.quantization, io));
}

const Quantization* InnerCall::ofInput(int dataInput) const {
    return dataInput < std::ssize(op.dataInputs) ? ofPosition(op.dataInputs[dataInput]) : nullptr;
}

const Quantization* InnerCall::ofPosition(int position) const {
    return quantizationIn(m_inputs, position);
}

const Quantization* InnerCall::ofOutput(int output) const {
    return quantizationIn(m_outputs, output);
}

std::vector<Tensor> InnerCall::inputs() const {
    std::vector<Tensor> tensors;
    tensors.reserve(op.inputs.size());
    for (int position = 0; position < std::ssize(op.inputs); ++position)
        tensors.push_back(io.operand(Operand::fromInput(position)));
    return tensors;
}

std::vector<Tensor> InnerCall::run(const Operator& inner, std::vector<Tensor> tensors, DType resultType) const {
    std::vector<std::optional<Fact>> expected(io.outputCount());
    for (int index = 0; index < io.outputCount(); ++index)
        if (io.hasOutput(index))
            expected[index] = Fact::of(ofOutput(index) ? resultType : io.outputType(index), io.outputExtents(index));
    Execution inside(std::move(tensors), op.dataInputs, 0, std::move(expected), nullptr);
    inner.run(inside);
    std::vector<Tensor> outputs = inside.takeOutputs();
    if (outputs.empty() || !outputs[0]) throw Error("its first output is missing");
    return outputs;
}

LayoutChange InnerCall::toChannelsLast() const {
    const Layout layout = op.inner->writtenLayout(PortFacts({}, {}, {}));
    if (!layout.defined()) return {};
    return {layout, Layout::channelsLast(static_cast<int>(layout.primals().size()))};
}

}  // namespace graphstep
