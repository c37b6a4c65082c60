#include "core/runtime/repeated_call.h"

namespace graphstep {

std::optional<std::vector<RepeatedCall::SeenInput>> RepeatedCall::asRuleSees(const Node& node,
                                                                             const std::vector<Tensor>& inputs) {
    const Category category = node.meaning.op->category();
    if (category == Category::Control) return std::nullopt;
    std::vector<SeenInput> seen;
    seen.reserve(inputs.size());
    for (int position = 0; position < inputs.size(); ++position) {
        const Tensor& input = inputs[position];
        const bool small = input.count() <= maxSymbolicElements;
        // Elsewhere a shape may follow from the elements of a large tensor, as in NonZero.
        const bool onlyComputedWith = category != Category::Shape && category != Category::Other &&
                                      node.meaning.isData(position) && isFloat(input.dtype());
        if (input.isSequence() || (!small && !onlyComputedWith)) return std::nullopt;
        seen.push_back({input.dtype(), input.extents(), small ? input : Tensor()});
    }
    return seen;
}

std::vector<Tensor> RepeatedCall::run(const Node& node, std::vector<Tensor> inputs, ExecutionHost* host) {
    auto seen = asRuleSees(node, inputs);
    if (seen && seen == m_inputs) {
        Execution io(std::move(inputs), node.meaning.dataInputs, node.captureCount, m_outputs, host);
        node.meaning.op->run(io);
        return io.takeOutputs();
    }
    m_inputs.reset();
    std::vector<Tensor> outputs = runNode(node, std::move(inputs), host);
    m_outputs.assign(outputs.size(), std::nullopt);
    for (std::size_t index = 0; seen && index < outputs.size(); ++index) {
        if (!node.outputs[index]) continue;
        if (outputs[index].count() == 0 || outputs[index].isSequence()) return outputs;
        m_outputs[index] = Fact::of(outputs[index].dtype(), outputs[index].extents());
    }
    m_inputs = std::move(seen);
    return outputs;
}

}  // namespace graphstep
