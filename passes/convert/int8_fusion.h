#pragma once

#include "passes/simplify/working_graph.h"

namespace graphstep::converting {

/// For a target that keeps scales with the tensors. A node between a dequantization and a quantization becomes its
/// int8 kernel, where there is one for those scales. Any other keeps computing in float.
void fuseInt8Kernels(simplifying::WorkingGraph& graph);

}  // namespace graphstep::converting
