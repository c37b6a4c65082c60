#include "passes/analysis/cost.h"

#include "core/ir/error.h"
#include "core/ir/topology.h"
#include "core/ops/operator.h"
#include "core/ops/port_facts.h"

#include <set>

namespace graphstep {
namespace {

void addIfKnown(Dim& sum, const Dim& part, Cost& cost) {
    if (part.known())
        sum = sum + part;
    else
        cost.incomplete = 1;
}

Dim operationsOf(const Revision& revision, const Node& node) {
    if (!node.meaning.op || !node.source->regions().empty()) return {};
    try {
        return node.meaning.op->operations(PortFacts(revision, node));
    } catch (const Error&) {
        return {};  // The node has a conflict, which InferShape reports.
    }
}

void addParameters(Cost& cost, const Revision& revision, const Node& node, std::vector<bool>& counted) {
    std::vector<bool> isData(node.portCount(), !node.meaning.op);
    isData.resize(node.inputs.size(), true);
    for (const int position : node.meaning.dataInputs)
        if (position >= 0) isData[position] = true;
    for (int position = 0; position < node.inputs.size(); ++position) {
        const ValueId id = node.inputs[position];
        if (!id || !isData[position]) continue;
        const Value& value = revision.value(id);
        const Fact& fact = revision.fact(id);
        const bool learned = (value.weight || value.kind == Value::Kind::Weight) && fact.dtype != DType::Int64 &&
                             fact.dtype != DType::Bool && fact.rank() != 0;
        if (!learned || counted[id.index()]) continue;
        counted[id.index()] = true;
        addIfKnown(cost.parameters, fact.count(), cost);
        addIfKnown(cost.parameterBytes, fact.byteCount(), cost);
    }
}

void findPeak(ModelCost& cost, const Revision& revision, const Graph& graph, const Topology& topology,
              const std::vector<bool>& constant) {
    std::vector<std::size_t> usesLeft(graph.valueCount());
    for (const ValueId id : graph.values()) usesLeft[id.index()] = topology.uses(id).size();
    for (const ValueId id : graph.outputs) ++usesLeft[id.index()];
    const auto bytesOf = [&](ValueId id) {
        return id && !constant[id.index()] ? revision.fact(id).byteCount() : Dim(0);
    };

    Dim live = 0;
    for (const ValueId id : graph.inputs)
        if (usesLeft[id.index()] > 0) live = live + bytesOf(id);
    cost.peakBytes = live;
    for (const NodeId id : topology.order()) {
        const Node& node = graph.node(id);
        // An output that nothing reads, such as a training statistic, may never be computed.
        for (const ValueId output : node.outputs)
            if (output && usesLeft[output.index()] > 0) live = live + bytesOf(output);
        if (const Dim higher = max(cost.peakBytes, live); higher != cost.peakBytes) {
            cost.peakNode = higher == live ? id : NodeId();
            cost.peakBytes = higher;
        }
        if (!cost.peakBytes.known()) return;
        for (const ValueId input : node.inputs)
            if (input && --usesLeft[input.index()] == 0) live = live - bytesOf(input);
    }
}

}  // namespace

Cost& Cost::operator+=(const Cost& other) {
    operations = operations + other.operations;
    parameters = parameters + other.parameters;
    parameterBytes = parameterBytes + other.parameterBytes;
    activationBytes = activationBytes + other.activationBytes;
    incomplete += other.incomplete;
    return *this;
}

Cost ModelCost::sum(std::span<const NodeId> members) const {
    Cost result;
    for (const NodeId id : members)
        if (id.index() < nodes.size()) result += nodes[id.index()];
    return result;
}

ModelCost costOf(const Revision& revision) {
    const GraphPtr graph = revision.graph();
    const Topology topology(*graph);
    const std::vector<bool> constant = constantValues(*graph, topology);
    std::vector<bool> counted(graph->valueCount());
    const std::set<ValueId> results(graph->outputs.begin(), graph->outputs.end());
    ModelCost model{std::vector<Cost>(graph->nodeCount())};
    for (const NodeId id : topology.order()) {
        const Node& node = graph->node(id);
        Cost& cost = model.nodes[id.index()];
        addParameters(cost, revision, node, counted);
        bool runs = false;
        for (std::size_t index = 0; index < node.outputs.size(); ++index) {
            const ValueId output = node.outputs[index];
            if (!output || constant[output.index()]) continue;
            runs = true;
            if (index == 0 || !topology.uses(output).empty() || results.contains(output))
                addIfKnown(cost.activationBytes, revision.fact(output).byteCount(), cost);
        }
        if (runs) addIfKnown(cost.operations, operationsOf(revision, node), cost);
        model.total += cost;
    }
    findPeak(model, revision, *graph, topology, constant);
    return model;
}

}  // namespace graphstep
