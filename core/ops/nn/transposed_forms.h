#pragma once

#include "core/ops/lowering.h"
#include "core/ops/nn/convolution.h"

namespace graphstep {

/// Offers the forms in which formats spell a transposed convolution, and last a plain convolution over spread data.
/// `op` is canonical, and has no activation.
ValueId loweredTransposedConvolution(const TransposedConvolution& op, Lowering& lowering);

}  // namespace graphstep
