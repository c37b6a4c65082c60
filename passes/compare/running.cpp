#include "passes/compare/running.h"

#include "passes/lookup.h"

namespace graphstep {

GraphPtr graphTakingInferredInputs(const Revision& revision) {
    auto graph = std::make_shared<Graph>(*revision.graph());
    for (const ValueId id : graph->inputs) graph->value(id).stored = revision.fact(id);
    return graph;
}

std::optional<std::string> firstFailure(const Graph& graph, const RunRecord& record) {
    for (const NodeId id : graph.nodes())
        if (const NodeRun& outcome = record.nodes[id.index()]; outcome.state == NodeRun::State::Failed)
            return nodeTitle(graph, id) + ": " + outcome.message;
    return std::nullopt;
}

}  // namespace graphstep
