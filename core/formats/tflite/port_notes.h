#pragma once

#include "core/ir/graph.h"
#include "core/ir/quantization.h"

// Attributes of a node that are about tensors, and are none of its operator's options: `output0.dtype` where only the
// output tells what type to make, and `intermediate0.scale` and the like.

namespace graphstep::tflite {

std::string inputPrefix(std::size_t position);
std::string outputPrefix(std::size_t position);
/// For a tensor that is no port, and tells how a kernel quantizes what it computes on the way.
std::string intermediatePrefix(std::size_t position);
bool isPortNote(std::string_view attribute);
/// Whether nodes of this operator have `output0.dtype`.
bool takesTypeFromOutput(const std::string& type);

/// From `scale`, `zero_point` and `axis` under the prefix. Null without a scale. Throws Error unless they are numbers.
QuantizationPtr notedQuantization(const Source& source, const std::string& prefix);
void noteQuantization(const Quantization& quantization, Source& source, const std::string& prefix);
/// Unknown if the record does not say.
DType notedType(const Source& source, const std::string& prefix);

}  // namespace graphstep::tflite
