#pragma once

#include "core/ops/quantization/inner_call.h"

namespace graphstep {

/// The result as integer-only runtimes compute it, to the last bit. No tensor if there is no such way for the operator.
Tensor integerResultOf(const InnerCall& call);

/// The nearest values of a type, with ties away from zero.
Tensor quantizedAwayFromZero(const Tensor& reals, const Quantization& quantization, DType dtype);

}  // namespace graphstep
