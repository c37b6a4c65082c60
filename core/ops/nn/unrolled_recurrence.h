#pragma once

#include "core/ops/lowering.h"
#include "core/ops/nn/recurrent.h"
#include "core/ops/nn/stateful_layers.h"

// Recurrent layers as the nodes of each step. They throw Error unless the number of steps is fixed.

namespace graphstep {

/// `activations` has those of each direction in turn.
void unrollRecurrent(const Recurrent& op, std::span<const kernels::Activation> activations, Lowering& lowering);
/// The states of one direction, whose inputs start at `first`.
ValueId unrolledLstm(const Lstm& op, int first, Lowering& lowering);

}  // namespace graphstep
