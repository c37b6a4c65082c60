#pragma once

#include "core/runtime/executor.h"
#include "passes/inputs/complete_inputs.h"

namespace graphstep::test {

inline Executor drawnRun(const GraphPtr& graph) {
    return {graph, completeInputs(graph, {}).tensors};
}

}  // namespace graphstep::test
