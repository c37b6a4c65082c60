#pragma once

#include "core/ir/quantization.h"
#include "views/tensor/origin.h"

namespace graphstep {

struct ShownQuantization {
    Quantization quantization;
    NodeId node;  ///< The one that takes the scale as an input. None if the tensor has its own.
};

/// The tensor's own, or else from the node that makes it or one that reads it. None if nothing tells, or if the scale
/// needs a run. Looks at every node, so not for the GUI thread.
std::optional<ShownQuantization> quantizationOf(const TensorOrigin& origin, const Tensor& tensor,
                                                const Progress& progress);

}  // namespace graphstep
