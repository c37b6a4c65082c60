#pragma once

#include "core/ir/quantization.h"
#include "core/ops/lowering.h"

namespace graphstep::converting {

/// A node as an operator on real numbers, between a dequantization of some inputs and a quantization of some outputs.
struct RealForm {
    /// Null passes the first data input on.
    OperatorPtr op;
    std::vector<int> dataInputs;
    FusedActivation activation;
    /// By the node's ports. Null, or past the end, for one that is not quantized.
    std::vector<QuantizationPtr> inputs;
    std::vector<QuantizationPtr> outputs;

    QuantizationPtr input(std::size_t position) const { return position < inputs.size() ? inputs[position] : nullptr; }
    QuantizationPtr output(std::size_t index) const { return index < outputs.size() ? outputs[index] : nullptr; }
};

/// Nothing unless the operator quantizes, dequantizes or works on quantized values, with constant scales. `constants`
/// has the weight of each input that is a constant. Throws Error if no other format could repeat its arithmetic.
std::optional<RealForm> realFormOf(const Operator& op, const PortFacts& ports, const std::vector<WeightPtr>& constants);

/// Whether each element of the result is one of the first inputs', so that quantized values keep their scale.
bool onlyPicksValues(const Operator& op);

/// The scale of a bias that is added to the sums of products.
QuantizationPtr quantizationOfSums(const Quantization& data, const Quantization& weights, Axis axis);

}  // namespace graphstep::converting
