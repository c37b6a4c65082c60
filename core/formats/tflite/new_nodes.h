#pragma once

#include "core/formats/binding/binding.h"

namespace graphstep::tflite {

/// For Dialect::checkNew: what LiteRT refuses of a node that is not quantized.
void checkNewNode(const Operator& op, const PortFacts& ports, const Source& source);

}  // namespace graphstep::tflite
