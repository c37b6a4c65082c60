#pragma once

#include "core/ir/step.h"
#include "core/runtime/diagnosis.h"

namespace graphstep {

/// Where the NaN and infinities in one of a node's outputs come from, for the command and the window.
struct NanOrigin {
    std::vector<Sentence> sentences;  ///< None if it has neither.
    bool isMadeHere = false;          ///< The node's own arithmetic makes them.
};

NanOrigin nanOriginOf(const Graph& graph, const RunRecord& record, const Diagnosis& diagnosis, ValueId output);

}  // namespace graphstep
