#pragma once

#include "core/ir/graph.h"
#include "core/ops/quantization/quantization.h"

// A TFLite file keeps types and quantization with the tensors, but an operator's meaning depends on them. So a node
// repeats them for its ports, in attributes such as `input1.scale` and `output0.dtype`. A tensor's own record has the
// same attributes without the prefix.

namespace graphstep::tflite {

std::string inputPrefix(std::size_t position);
std::string outputPrefix(std::size_t position);
/// For a tensor that is no port, and tells how a kernel quantizes what it computes on the way.
std::string intermediatePrefix(std::size_t position);
/// Whether an attribute is about a port, and so is none of the operator's options.
bool isPortNote(std::string_view attribute);

/// Nothing if the record has no scale under the prefix. Throws Error if what it has is not usable.
std::optional<Quantization> notedQuantization(const Source& source, const std::string& prefix);
/// The same for a tensor at one of the node's ports.
std::optional<Quantization> notedQuantization(const Node& node, ValueId value);
/// Unknown if the record does not say.
DType notedType(const Source& source, const std::string& prefix);

}  // namespace graphstep::tflite
