#include "core/ops/forward_inference.h"

#include "core/ir/topology.h"
#include "core/ops/generate/constant.h"
#include "core/ops/inference.h"

namespace graphstep {
namespace {

class ForwardPass final : public InferenceHost {
public:
    std::vector<Fact> outputsOf(const Graph& graph, std::vector<Fact> inputs, std::vector<Fact> captures) {
        std::vector<Fact> outputs(graph.outputs.size());
        m_visitsLeft -= static_cast<std::int64_t>(graph.nodeCount()) + 1;
        if (m_visitsLeft < 0) return outputs;

        std::vector<Fact> known(graph.valueCount());
        for (const ValueId id : graph.values())
            if (const WeightPtr& weight = graph.value(id).weight) known[id.index()] = factOfWeight(*weight);
        const auto give = [&](const std::vector<ValueId>& values, std::vector<Fact>& facts) {
            for (std::size_t index = 0; index < std::min(values.size(), facts.size()); ++index)
                if (values[index]) known[values[index].index()] = std::move(facts[index]);
        };
        give(graph.inputs, inputs);
        give(graph.captures, captures);
        const Topology topology(graph);
        for (const NodeId id : topology.order()) visit(graph.node(id), known);
        for (std::size_t index = 0; index < outputs.size(); ++index)
            outputs[index] = known[graph.outputs[index].index()];
        return outputs;
    }

private:
    void visit(const Node& node, std::vector<Fact>& known) {
        if (!node.meaning.op) return;
        const auto entriesOf = [&](const std::vector<ValueId>& values) {
            std::vector<Inference::Entry> entries;
            entries.reserve(values.size());
            for (const ValueId value : values) entries.push_back({value, value ? known[value.index()] : Fact()});
            return entries;
        };
        Inference facts(entriesOf(node.inputs), node.meaning.dataInputs, node.captureCount, entriesOf(node.outputs),
                        this);
        facts.apply(*node.meaning.op);
        for (const ValueId output : node.outputs)
            if (output) known[output.index()] = facts.factOf(output);
    }

    Dim freshSymbol(std::string_view, std::int64_t) override { return {}; }
    RegionResult inferRegion(const GraphPtr& graph, std::vector<Fact> inputs, std::vector<Fact> captures) override {
        return {outputsOf(*graph, std::move(inputs), std::move(captures))};
    }

    /// Nested loops multiply their visits.
    std::int64_t m_visitsLeft = 200'000;
};

}  // namespace

std::vector<Fact> inferForward(const Graph& graph, std::vector<Fact> inputs, std::vector<Fact> captures) {
    return ForwardPass().outputsOf(graph, std::move(inputs), std::move(captures));
}

}  // namespace graphstep
