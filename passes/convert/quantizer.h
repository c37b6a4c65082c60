#pragma once

#include "core/formats/binding/binding.h"
#include "core/ir/quantization.h"
#include "passes/rewrite/patch.h"

namespace graphstep::converting {

/// How a constant was quantized in the original.
struct StoredQuantized {
    DType dtype = DType::Unknown;
    QuantizationPtr quantization;
    std::int64_t count = 0;
};

/// The nearest quantized values. A scale of 0 gives the zero point.
Tensor nearestQuantized(const Tensor& reals, const Quantization& quantization, DType dtype);

/// Adds to a patch the nodes that quantize and dequantize in the target's way.
class Quantizer {
public:
    /// `name` starts the names of the new nodes.
    Quantizer(Patch& patch, const Rewriter& graph, std::string name);

    ValueId dequantize(ValueId values, const QuantizationPtr& quantization);
    /// `original` is the tensor that the result stands for.
    ValueId quantize(ValueId reals, const QuantizationPtr& quantization, DType dtype, ValueId original);
    /// A constant of reals. If it holds the values of a quantized constant in another order, it is stored quantized.
    ValueId constant(const std::string& name, const WeightPtr& reals, std::span<const StoredQuantized> origins);
    /// One node, for a target that keeps scales with the tensors. `quantization` is null for a float result.
    ValueId convert(ValueId values, DType dtype, QuantizationPtr quantization);

private:
    ValueId withScaleInputs(ValueId data, const Quantization& quantization, DType quantized, bool inverse);

    Patch& m_patch;
    const Rewriter& m_graph;
    const std::optional<QuantizedKernels>& m_kernels;
    std::string m_name;
};

/// Whether the node is one that Quantizer::convert() makes.
bool convertsQuantization(const Node& node);

}  // namespace graphstep::converting
