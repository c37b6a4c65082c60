#include "passes/jobs/run.h"

#include "core/runtime/diagnosis.h"
#include "core/runtime/subgraph_entry.h"

#include <chrono>

namespace graphstep {

RunResult runGraph(const GraphPtr& graph, RunRequest request, const Progress& progress) {
    RunResult result{
        .inputs = completeInputs(graph, std::move(request.inputs), {request.wanted, !request.looksForNan}, progress),
        .seconds = std::numeric_limits<double>::infinity()};
    result.executor = std::make_shared<Executor>(graph, result.inputs.tensors, request.options);
    for (int round = 0; round < request.repeat; ++round) {
        const auto start = std::chrono::steady_clock::now();
        result.record = result.executor->run(request.wanted, progress);
        result.seconds =
            std::min(result.seconds, std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
    }
    if (result.record.firstNan && !request.options.watchAll)
        result.record =
            Executor(graph, result.inputs.tensors, {0, true, request.options.overrides}).run(request.wanted, progress);
    if (request.options.watchAll || result.record.firstNan)
        observeSuspectWeights(*result.executor, result.record, progress);
    return result;
}

RunResult runSubgraph(const RunResult& outer, SubgraphSite site, std::int64_t iteration, RunOptions options,
                      const Progress& progress) {
    SubgraphEntry entry = enterSubgraph(*outer.executor, site, iteration, progress);
    options.overrides.insert(options.overrides.begin(), entry.operands.begin(), entry.operands.end());
    RunResult result{std::make_shared<Executor>(entry.graph, std::vector<NamedTensor>(), std::move(options))};
    result.record = result.executor->run({}, progress);
    observeSuspectWeights(*result.executor, result.record, progress);
    return result;
}

}  // namespace graphstep
