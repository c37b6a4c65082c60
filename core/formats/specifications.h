#pragma once

#include "core/ir/source.h"

namespace graphstep {

// Where each format's makers document an operator. Empty for one that is not theirs.

std::string onnxSpecification(const Source& source);
std::string tensorflowSpecification(const Source& source);
std::string pytorchSpecification(const Source& source);
std::string tfliteSpecification(const Source& source);
std::string mxnetSpecification(const Source& source);
std::string nnvmSpecification(const Source& source);

}  // namespace graphstep
