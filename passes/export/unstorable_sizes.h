#pragma once

#include "core/ir/history.h"
#include "core/ir/topology.h"

namespace graphstep {

/// By value index: whether its sizes follow from a pooling whose windows ONNX's own inference counts wrongly.
std::vector<bool> disputedSizes(const Revision& revision, const Graph& graph, const Topology& topology);

/// By value index: whether an export must not declare the sizes that InferShape found. They either hold only for an
/// input's default, or contradict the inference that a runtime does when it loads the file.
std::vector<bool> unstorableSizes(const Revision& revision, const Graph& graph);

}  // namespace graphstep
