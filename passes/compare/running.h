#pragma once

#include "core/ir/history.h"
#include "core/runtime/executor.h"

namespace graphstep {

/// The graph of a revision, with its inputs declared as inference had them, so that it takes the sizes the user chose.
GraphPtr graphTakingInferredInputs(const Revision& revision);

/// "conv1 (Conv): its weights are missing" for the first node that failed, or nothing.
std::optional<std::string> firstFailure(const Graph& graph, const RunRecord& record);

}  // namespace graphstep
