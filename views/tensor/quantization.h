#pragma once

#include "core/ops/quantization/quantization.h"
#include "views/tensor/origin.h"

namespace graphstep {

/// From the node that makes these levels, or else one that reads them, or the tensor's record. None if
/// nothing tells, or if its scale needs a run. Looks at every node, so not for the GUI thread.
std::optional<Quantization> quantizationOf(const TensorOrigin& origin, const Tensor& levels, const Progress& progress);

}  // namespace graphstep
