#pragma once

#include "core/formats/binding/binding.h"

namespace graphstep {

const Dialect& tfliteDialect();
/// The operator that a row made of a node, or one around it if the node's ports are quantized. Throws Error.
OperatorPtr withTfliteQuantization(NodeReader& reader, const Meaning& meaning);

}  // namespace graphstep
