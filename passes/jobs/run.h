#pragma once

#include "core/ir/subgraph.h"
#include "core/runtime/executor.h"
#include "passes/inputs/complete_inputs.h"

namespace graphstep {

struct RunRequest {
    std::vector<NamedTensor> inputs;  ///< The others are drawn.
    std::vector<ValueId> wanted;      ///< Empty runs every node.
    RunOptions options;
    bool looksForNan = false;  ///< Then drawn inputs do not avoid one.
    int repeat = 1;
};

/// A finished run of one graph. Its executor gives any tensor on demand.
struct RunResult {
    std::shared_ptr<Executor> executor;
    /// If a wanted tensor has a NaN, it covers every tensor on the way there, and the weights that may be its cause.
    RunRecord record;
    CompletedInputs inputs;
    double seconds = 0;  ///< The best of the repeats.
};

RunResult runGraph(const GraphPtr& graph, RunRequest request, const Progress& progress = {});
/// One entry into a subgraph of the graph that `outer` ran. `iteration` counts only in a loop. Throws Error if the run
/// does not get there.
RunResult runSubgraph(const RunResult& outer, SubgraphSite site, std::int64_t iteration, RunOptions options,
                      const Progress& progress = {});

}  // namespace graphstep
