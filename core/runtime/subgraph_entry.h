#pragma once

#include "core/ir/subgraph.h"
#include "core/runtime/executor.h"

namespace graphstep {

/// One run of a subgraph, ready for an Executor of its own.
struct SubgraphEntry {
    GraphPtr graph;  ///< A detachedSubgraph(), whose inputs declare the shapes of this run.
    /// Its arguments and captures, for RunOptions::overrides.
    std::vector<std::pair<ValueId, Tensor>> operands;
};

/// Whether the node is a loop, as opposed to a branch or a call.
bool repeatsSubgraphs(const Node& owner);

/// Runs the owner on its real operands until it is about to run the subgraph for the time numbered `iteration`, from 0.
/// Throws Error if it never does, saying why.
SubgraphEntry enterSubgraph(Executor& outer, SubgraphSite site, std::int64_t iteration, const Progress& progress = {});
/// The same for the first time. A branch that is not taken gets the operands that it would have had.
SubgraphEntry forceSubgraph(Executor& outer, SubgraphSite site, const Progress& progress = {});

}  // namespace graphstep
