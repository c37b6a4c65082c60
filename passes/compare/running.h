#pragma once

#include "core/ir/history.h"
#include "core/runtime/executor.h"

namespace graphstep {

/// The graph of a revision, with its inputs declared as inference had them, so that it takes the sizes the user chose.
GraphPtr graphTakingInferredInputs(const Revision& revision);

/// By value index: the layout that the file records, or else the one that the operators imply.
std::vector<Layout> layoutsAsWritten(const GraphPtr& graph, const Progress& progress);

/// Without what TensorFlow's converters put around a name, as in "serving_default_image:0".
std::string_view bareName(std::string_view name);

/// Runs every node. The record also covers the outputs that are weights.
RunRecord runForComparison(Executor& executor, const Progress& progress);

/// "conv1 (Conv): its weights are missing" for the first node that failed, or nothing.
std::optional<std::string> firstFailure(const Graph& graph, const RunRecord& record);

}  // namespace graphstep
