#pragma once

#include "core/formats/binding/binding.h"
#include "core/ops/quantization/dynamic_range.h"

// What the quantization of a node's tensors makes of its operator.

namespace graphstep::tflite {

bool isQuantized(const NodeReader& reader);
bool hasQuantizedResult(const NodeReader& reader);
/// How a layer with real data and quantized weights rounds its data. None for any other.
DynamicRange hybridRange(NodeReader& reader);

}  // namespace graphstep::tflite
