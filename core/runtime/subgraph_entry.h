#pragma once

#include "core/runtime/executor.h"

namespace graphstep {

/// One run of a node's nested graph, as a graph that stands alone.
struct RegionEntry {
    std::string name;  ///< Of the attribute that holds it, such as "then_branch".
    GraphPtr graph;    ///< What it captured is now an input or a weight.
    std::vector<NamedTensor> inputs;
};

/// Runs the node on its real operands until it is about to run a nested graph for the time numbered `turn`, from 0.
/// Throws Error if it never does, saying how many times it did.
RegionEntry enterRegion(Executor& executor, NodeId node, std::int64_t turn, const Progress& progress = {});

}  // namespace graphstep
