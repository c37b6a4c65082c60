#pragma once

#include "core/ir/source.h"
#include "core/ops/operator.h"

namespace graphstep::onnx {

/// For Dialect::checkNew: refuses what ONNX Runtime has in the default domain, and the standard does not at that opset.
void checkNewNode(const Operator& op, const PortFacts& ports, const Source& source);

}  // namespace graphstep::onnx
