#pragma once

#include "core/ir/quantization.h"
#include "core/ops/execution.h"
#include "core/ops/quantization/quantized_operator.h"

namespace graphstep {

/// One run of a Quantized operator: the values of its scales and zero points, and the way to the operator inside.
class InnerCall {
public:
    InnerCall(const Quantized& quantized, const Execution& execution);

    /// Each is null for a port that is not quantized. Scales are a float32 list, and zero points an int64 list.
    const Quantization* ofInput(int dataInput) const;
    const Quantization* ofPosition(int position) const;
    const Quantization* ofOutput(int output) const;

    /// In the node's order.
    std::vector<Tensor> inputs() const;
    /// Runs `inner` on other tensors of the inputs' shapes. It gives the quantized results as `resultType`.
    std::vector<Tensor> run(const Operator& inner, std::vector<Tensor> tensors, DType resultType) const;
    /// From the layout that the operator inside says its data has. No change if it says none.
    LayoutChange toChannelsLast() const;

    const Quantized& op;
    const Execution& io;

private:
    std::vector<Quantization> m_inputs;
    std::vector<Quantization> m_outputs;
};

}  // namespace graphstep
