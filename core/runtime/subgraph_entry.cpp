#include "core/runtime/subgraph_entry.h"

#include "core/ir/memory_claim.h"
#include "core/runtime/sweep.h"

namespace graphstep {
namespace {

/// Thrown through the node's kernel, which has nothing more to do once the wanted turn comes.
struct ReachedIteration : std::exception {
    ReachedIteration(GraphPtr body, std::vector<Tensor> arguments, std::vector<Tensor> captured)
        : graph(std::move(body)), inputs(std::move(arguments)), captures(std::move(captured)) {}

    GraphPtr graph;
    std::vector<Tensor> inputs;
    std::vector<Tensor> captures;
};

class IterationCatcher final : public ExecutionHost {
public:
    IterationCatcher(std::int64_t wanted, const Progress& progress) : m_wanted(wanted), m_quiet{progress.stop} {
        m_workspace.constantAllowance = usableMemory() / 4;
    }

    std::int64_t turns() const { return m_turns; }

    std::vector<Tensor> runRegion(const GraphPtr& graph, std::vector<Tensor> inputs,
                                  std::vector<Tensor> captures) override {
        if (m_turns++ != m_wanted)
            return sweepRegion(graph, std::move(inputs), std::move(captures), m_workspace, m_quiet);
        inputs.resize(graph->inputs.size());
        captures.resize(graph->captures.size());
        throw ReachedIteration(graph, std::move(inputs), std::move(captures));
    }

private:
    std::int64_t m_wanted;
    std::int64_t m_turns = 0;
    Progress m_quiet;
    RunMemory m_workspace;
};

RegionEntry standingAlone(const Graph& outer, const Node& node, const ReachedIteration& reached) {
    RegionEntry entry;
    std::vector<WeightPtr> weights(reached.captures.size());
    for (const auto& [name, region] : node.source->regions()) {
        if (region.graph != reached.graph) continue;
        entry.name = name;
        for (std::size_t index = 0; index < std::min(weights.size(), region.captures.size()); ++index)
            if (const ValueId captured = node.inputs[node.portCount() + region.captures[index]])
                weights[index] = outer.value(captured).weight;
    }

    auto graph = std::make_shared<Graph>(*reached.graph);
    const std::vector<ValueId> inputs = std::exchange(graph->inputs, {});
    const std::vector<ValueId> captures = std::exchange(graph->captures, {});
    const auto supply = [&](ValueId id, const Tensor& tensor, const WeightPtr& weight) {
        Value& value = graph->value(id);
        value.kind = weight ? Value::Kind::Weight : Value::Kind::Input;
        value.weight = weight;
        if (tensor) value.stored = tensor.isSequence() ? Fact::of(tensor) : Fact::of(tensor.dtype(), tensor.extents());
        if (weight) return;
        graph->inputs.push_back(id);
        entry.inputs.push_back({value.name, tensor});
    };
    for (std::size_t index = 0; index < inputs.size(); ++index) supply(inputs[index], reached.inputs[index], nullptr);
    for (std::size_t index = 0; index < captures.size(); ++index)
        supply(captures[index], reached.captures[index], weights[index]);
    entry.graph = std::move(graph);
    return entry;
}

}  // namespace

RegionEntry enterRegion(Executor& executor, NodeId node, std::int64_t turn, const Progress& progress) {
    const Graph& graph = *executor.graph();
    const Node& entered = graph.node(node);
    if (entered.meaning.status != Meaning::Status::Whole) throw Error("{}", entered.meaning.problem);
    std::vector<Tensor> operands;
    operands.reserve(entered.inputs.size());
    for (const ValueId input : entered.inputs) operands.push_back(input ? executor.tensor(input, progress) : Tensor());
    IterationCatcher catcher(turn, progress);
    try {
        runNode(entered, std::move(operands), &catcher);
    } catch (const ReachedIteration& reached) {
        return standingAlone(graph, entered, reached);
    }
    if (catcher.turns() == 0) throw Error("{} does not run its body on these inputs", entered.label());
    throw Error("the last iteration of {} on these inputs is number {}", entered.label(), catcher.turns() - 1);
}

}  // namespace graphstep
