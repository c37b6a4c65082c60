#pragma once

#include "core/formats/binding/validity.h"

namespace graphstep {

/// violationsOf() for an ONNX node.
std::vector<std::string> onnxViolations(const Node& node, Inference& facts);
/// Those of its violations that involve several attributes or inputs, which the table cannot state.
void addOnnxValueViolations(const Node& node, int opset, Inference& facts, std::vector<std::string>& found);

}  // namespace graphstep
