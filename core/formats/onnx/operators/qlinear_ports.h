#pragma once

#include "core/formats/binding/binding.h"
#include "core/ops/quantization/quantized_operator.h"

namespace graphstep {

/// For a QLinear operator in which a scale and a zero point follow each operand, from the input at `firstOperand` on,
/// and the result's come last. The inputs before `firstOperand` are not quantized.
void readQLinearPorts(NodeReader& reader, Quantized& op, int firstOperand = 0);
/// For QLinearConcat, where the result's scale and zero point come first.
void readQLinearConcatPorts(NodeReader& reader, Quantized& op);

}  // namespace graphstep
