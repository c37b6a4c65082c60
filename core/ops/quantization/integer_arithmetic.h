#pragma once

#include "core/ops/quantization/quantized_operator.h"

// How a Quantized operator computes.

namespace graphstep {

/// The result as integer-only runtimes compute it, to the last bit. No tensor if there is no such way for the operator.
Tensor integerResultOf(const Quantized& op, const Execution& io);

/// Halves go away from zero.
Tensor nearestLevels(const Tensor& reals, const Quantized::Result& result);

/// In the node's order.
std::vector<Tensor> inputsByPosition(const Quantized& op, const Execution& io);
/// Runs `inner` in place of `op`, on other tensors of the same shapes. Results that `op` gives as levels are
/// `realType`.
std::vector<Tensor> runInside(const Quantized& op, const Operator& inner, const Execution& io,
                              std::vector<Tensor> inputs, DType realType = DType::Float32);
/// From the layout that an operator says its data has. No change if it says none.
LayoutChange toChannelsLast(const Operator& op);

}  // namespace graphstep
