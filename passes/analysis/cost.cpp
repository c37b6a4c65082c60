#include "passes/analysis/cost.h"

#include "core/ir/error.h"
#include "core/ir/topology.h"
#include "core/ops/control/call.h"
#include "core/ops/port_facts.h"

#include "core/ops/control/if.h"
#include "core/ops/quantization/packed_codes.h"
#include <set>
#include <unordered_set>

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

/// A weight that a subgraph captures is the outer graph's, so weights go by identity.
using CountedWeights = std::unordered_set<const Weight*>;

/// The most that any reader unpacks from one element.
int parametersPerElementOf(const Revision& revision, const Topology& topology, ValueId weight) {
    int most = 1;
    for (const Use& use : topology.uses(weight))
        if (const Meaning& meaning = revision.node(use.node).meaning; meaning.op) {
            const auto input = std::ranges::find(meaning.dataInputs, use.input) - meaning.dataInputs.begin();
            most =
                std::max(most, parametersPerElement(*meaning.op, static_cast<int>(input), revision.fact(weight).dtype));
        }
    return most;
}

void addParameters(Cost& cost, const Revision& revision, const Topology& topology, const Node& node,
                   std::vector<bool>& counted, CountedWeights& weights) {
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
        if (value.weight && !weights.insert(value.weight.get()).second) continue;
        addIfKnown(cost.parameters, fact.count() * parametersPerElementOf(revision, topology, id), cost);
        addIfKnown(cost.parameterBytes, fact.byteCount(), cost);
    }
}

void findPeak(ModelCost& cost, const Revision& revision, const Graph& graph, const Topology& topology,
              const std::vector<bool>& uncounted, const std::map<NodeId, Dim>& innerPeaks) {
    std::vector<std::size_t> usesLeft(graph.valueCount());
    for (const ValueId id : graph.values()) usesLeft[id.index()] = topology.uses(id).size();
    for (const ValueId id : graph.outputs) ++usesLeft[id.index()];
    const auto bytesOf = [&](ValueId id) {
        return id && !uncounted[id.index()] ? revision.fact(id).byteCount() : Dim(0);
    };

    Dim live = 0;
    for (const ValueId id : graph.inputs)
        if (usesLeft[id.index()] > 0) live = live + bytesOf(id);
    cost.peakBytes = live;
    for (const NodeId id : topology.order()) {
        const Node& node = graph.node(id);
        const Dim before = live;
        // An output that nothing reads, such as a training statistic, may never be computed.
        for (const ValueId output : node.outputs)
            if (output && usesLeft[output.index()] > 0) live = live + bytesOf(output);
        const Dim here = innerPeaks.contains(id) ? max(live, before + innerPeaks.at(id)) : live;
        if (const Dim higher = max(cost.peakBytes, here); higher != cost.peakBytes) {
            cost.peakNode = higher == here ? id : NodeId();
            cost.peakBytes = higher;
        }
        if (!cost.peakBytes.known()) return;
        for (const ValueId input : node.inputs)
            if (input && --usesLeft[input.index()] == 0) live = live - bytesOf(input);
    }
}

ModelCost graphCost(const Revision& revision, CountedWeights& weights, bool isNested, PeakMemory peak);

/// Null unless the node is a branch whose condition is known.
GraphPtr takenBranch(const Revision& revision, const Node& node) {
    const If* branch = node.meaning.op ? node.meaning.op->as<If>() : nullptr;
    const Tensor* condition = branch ? revision.fact(node.inputs[node.meaning.dataInputs[0]]).exact() : nullptr;
    if (!condition || condition->count() != 1) return nullptr;
    return (condition->integers()[0] != 0 ? branch->thenBranch : branch->elseBranch).graph;
}

/// Returns the most memory that the subgraphs add.
Dim addSubgraphs(Cost& cost, const Revision& revision, NodeId id, CountedWeights& weights) {
    const Node& node = revision.node(id);
    const bool isBranch = node.meaning.op && node.meaning.op->as<If>();
    const GraphPtr taken = takenBranch(revision, node);
    const auto combined = [&](const Dim& a, const Dim& b) { return isBranch ? max(a, b) : a + b; };
    Cost inside;
    Dim peak = 0;
    for (SubgraphSite site{id}; const Revision inner = revision.subgraph(site); ++site.index) {
        const ModelCost own = graphCost(inner, weights, true, PeakMemory::Found);
        addIfKnown(cost.parameters, own.total.parameters, cost);
        addIfKnown(cost.parameterBytes, own.total.parameterBytes, cost);
        if (taken && regionOf(node, site.index).graph != taken) continue;
        inside.operations = combined(inside.operations, own.total.operations);
        inside.activationBytes = combined(inside.activationBytes, own.total.activationBytes);
        peak = max(peak, own.peakBytes);
        if (own.total.incomplete > 0) cost.incomplete = 1;
    }
    addIfKnown(cost.operations, inside.operations, cost);
    if (isBranch || (node.meaning.op && node.meaning.op->as<Call>()))
        cost.activationBytes = 0;  // Its outputs are those of the subgraph.
    else
        cost.incomplete = 1;
    addIfKnown(cost.activationBytes, inside.activationBytes, cost);
    return peak;
}

ModelCost graphCost(const Revision& revision, CountedWeights& weights, bool isNested, PeakMemory peak) {
    const GraphPtr graph = revision.graph();
    const Topology topology(*graph);
    std::vector<bool> constant = constantValues(*graph, topology);
    std::vector<bool> counted(graph->valueCount());
    const std::set<ValueId> results(graph->outputs.begin(), graph->outputs.end());
    std::map<NodeId, Dim> innerPeaks;
    ModelCost model{std::vector<Cost>(graph->nodeCount())};
    for (const NodeId id : topology.order()) {
        const Node& node = graph->node(id);
        Cost& cost = model.nodes[id.index()];
        addParameters(cost, revision, topology, node, counted, weights);
        bool runs = false;
        for (std::size_t index = 0; index < node.outputs.size(); ++index) {
            const ValueId output = node.outputs[index];
            if (!output || constant[output.index()]) continue;
            runs = true;
            if (index == 0 || !topology.uses(output).empty() || results.contains(output))
                addIfKnown(cost.activationBytes, revision.fact(output).byteCount(), cost);
        }
        if (revision.subgraph(SubgraphSite{id}))
            innerPeaks[id] = addSubgraphs(cost, revision, id, weights);
        else if (runs)
            addIfKnown(cost.operations, operationsOf(revision, node), cost);
        model.total += cost;
    }
    // The outer graph holds a subgraph's inputs.
    for (const ValueId id : graph->inputs) constant[id.index()] = isNested;
    if (peak == PeakMemory::Found) findPeak(model, revision, *graph, topology, constant, innerPeaks);
    return model;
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

ModelCost costOf(const Revision& revision, PeakMemory peak) {
    CountedWeights weights;
    return graphCost(revision, weights, false, peak);
}

}  // namespace graphstep
