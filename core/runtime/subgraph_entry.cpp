#include "core/runtime/subgraph_entry.h"

#include "core/base/memory.h"
#include "core/ops/control/call.h"
#include "core/ops/control/if.h"
#include "core/runtime/sweep.h"

namespace graphstep {
namespace {

/// Thrown through the owner's kernel, which has nothing more to do once the arguments are known.
struct ReachedSubgraph : std::exception {
    ReachedSubgraph(GraphPtr reached, std::vector<Tensor> given)
        : graph(std::move(reached)), arguments(std::move(given)) {}

    GraphPtr graph;
    std::vector<Tensor> arguments;
};

class IterationCatcher final : public ExecutionHost {
public:
    /// A null graph stops at the first subgraph.
    IterationCatcher(GraphPtr wanted, std::int64_t iteration, const Progress& progress)
        : m_wanted(std::move(wanted)), m_iteration(iteration), m_quiet{progress.stop} {
        m_workspace.constantAllowance = usableMemory() / 4;
    }

    std::int64_t iterations() const { return m_count; }

    std::vector<Tensor> runRegion(const GraphPtr& graph, std::vector<Tensor> inputs,
                                  std::vector<Tensor> captures) override {
        if (!m_wanted || (graph == m_wanted && m_count++ == m_iteration))
            throw ReachedSubgraph(graph, std::move(inputs));
        return sweepRegion(graph, std::move(inputs), std::move(captures), m_workspace, m_quiet);
    }

private:
    GraphPtr m_wanted;
    std::int64_t m_iteration;
    std::int64_t m_count = 0;
    Progress m_quiet;
    RunMemory m_workspace;
};

SubgraphEntry entryWith(const Graph& outer, SubgraphSite site, const std::vector<Tensor>& operands,
                        const std::vector<Tensor>& arguments) {
    const Node& owner = outer.node(site.owner);
    const Region region = regionOf(owner, site.index);
    auto graph = std::make_shared<Graph>(*detachedSubgraph(outer, site));
    SubgraphEntry entry{graph};
    const auto supply = [&](ValueId id, const Tensor& tensor) {
        if (tensor)
            graph->value(id).stored =
                tensor.isSequence() ? Fact::of(tensor) : Fact::of(tensor.dtype(), tensor.extents());
        entry.operands.emplace_back(id, tensor);
    };
    for (std::size_t index = 0; index < region.graph->inputs.size(); ++index)
        supply(region.graph->inputs[index], index < arguments.size() ? arguments[index] : Tensor());
    for (std::size_t index = 0; index < region.captures.size(); ++index)
        supply(region.graph->captures[index], operands[owner.portCount() + region.captures[index]]);
    return entry;
}

SubgraphEntry enterAt(Executor& outer, SubgraphSite site, std::int64_t iteration, bool forced,
                      const Progress& progress) {
    const Graph& graph = *outer.graph();
    const Node& owner = graph.node(site.owner);
    if (owner.meaning.status != Meaning::Status::Whole) throw Error("{}", owner.meaning.problem);
    std::vector<Tensor> operands;
    operands.reserve(owner.inputs.size());
    for (const ValueId input : owner.inputs) operands.push_back(input ? outer.tensor(input, progress) : Tensor());

    const GraphPtr wanted = regionOf(owner, site.index).graph;
    IterationCatcher catcher(repeatsSubgraphs(owner) ? wanted : nullptr, iteration, progress);
    try {
        runNode(owner, operands, &catcher);
    } catch (const ReachedSubgraph& reached) {
        if (forced || reached.graph == wanted) return entryWith(graph, site, operands, reached.arguments);
    }
    if (catcher.iterations() == 0)
        throw Error("{} does not run its {} on these inputs", owner.label(), subgraphName(owner, site.index));
    throw Error("the last iteration of {} on these inputs is number {}", owner.label(), catcher.iterations() - 1);
}

}  // namespace

bool repeatsSubgraphs(const Node& owner) {
    return owner.meaning.op && !owner.meaning.op->as<If>() && !owner.meaning.op->as<Call>();
}

SubgraphEntry enterSubgraph(Executor& outer, SubgraphSite site, std::int64_t iteration, const Progress& progress) {
    return enterAt(outer, site, iteration, false, progress);
}

SubgraphEntry forceSubgraph(Executor& outer, SubgraphSite site, const Progress& progress) {
    return enterAt(outer, site, 0, true, progress);
}

}  // namespace graphstep
