#include "passes/export/extract.h"

#include "core/ir/error.h"
#include "core/ir/input_default.h"
#include "core/ir/topology.h"
#include "core/ops/control/switch_merge.h"
#include "core/ops/nn/stateful_layers.h"
#include "passes/export/unstorable_sizes.h"
#include "passes/rewritten_model.h"

namespace graphstep {
namespace {

void makeInput(Graph& graph, ValueId id, NameSupply& names) {
    if (graph.value(id).kind == Value::Kind::Input) return;
    if (const NodeId producer = graph.value(id).producer) {
        // The node may still be needed for another output, and then this one needs a name of its own.
        const ValueId spare = graph.addValue({.name = names.fresh(graph.value(id).name),
                                              .producer = producer,
                                              .stored = {graph.value(id).stored.dtype},
                                              .quantization = graph.value(id).quantization});
        std::ranges::replace(graph.node(producer).outputs, id, spare);
    }
    Value& value = graph.value(id);
    if (value.weight) value.stored = Fact::of(value.weight->dtype, value.weight->extents);
    if (isInputDefault(value)) value.stored.shape = shapeOfDefaultedInput(value);
    value.kind = Value::Kind::Input;
    value.producer = {};
    value.weight = nullptr;
    graph.inputs.push_back(id);
}

/// A part has no nodes that keep a variable between calls. So what it reads of one becomes an input, unless the same
/// call has assigned that.
void cutOffState(Graph& graph, const Revision& revision, NameSupply& names) {
    for (const NodeId id : graph.nodes()) {
        const Node read = graph.node(id);
        const NodeId handle = read.inputs.empty() || !read.inputs[0] ? NodeId() : graph.value(read.inputs[0]).producer;
        if (!handle || !graph.node(handle).meaning.op || !graph.node(handle).meaning.op->as<VariableHandle>() ||
            read.outputs.size() != 1)
            continue;
        const ValueId state = read.outputs[0];
        const ValueId assigned = read.inputs.size() > 1 && read.inputs[1] && !graph.value(read.inputs[1]).weight
                                     ? read.inputs[1]
                                     : ValueId();
        if (!assigned) {
            if (state.index() < revision.history().valueCount() && revision.fact(state).shape)
                graph.value(state).stored = {revision.fact(state).dtype, revision.fact(state).shape};
            makeInput(graph, state, names);
            continue;
        }
        for (const NodeId reader : graph.nodes()) std::ranges::replace(graph.node(reader).inputs, state, assigned);
        std::ranges::replace(graph.outputs, state, assigned);
    }
}

/// Removes all that the outputs do not need. An order between nodes is no reason to keep one, unless it
/// decides whether the other runs.
void removeUnneeded(Graph& graph) {
    std::vector<bool> keptNodes(graph.nodeCount());
    std::vector<bool> keptValues(graph.valueCount());
    const std::vector<bool> gated = gatedNodes(graph, Topology(graph));
    std::vector<NodeId> pending;
    const auto keep = [&](ValueId id) {
        if (!id) return;
        keptValues[id.index()] = true;
        if (graph.value(id).producer) pending.push_back(graph.value(id).producer);
    };
    std::ranges::for_each(graph.outputs, keep);
    while (!pending.empty()) {
        const NodeId id = pending.back();
        pending.pop_back();
        if (keptNodes[id.index()]) continue;
        keptNodes[id.index()] = true;
        std::ranges::for_each(graph.node(id).inputs, keep);
        std::ranges::for_each(graph.node(id).outputs, keep);
        for (const NodeId awaited : graph.node(id).controlInputs)
            if (!gated.empty() && gated[awaited.index()]) pending.push_back(awaited);
    }
    for (const ValueId id : graph.values()) graph.value(id).removed = !keptValues[id.index()];
    for (const NodeId id : graph.nodes()) {
        graph.node(id).removed = !keptNodes[id.index()];
        std::erase_if(graph.node(id).controlInputs, [&](NodeId awaited) { return !keptNodes[awaited.index()]; });
    }
    std::erase_if(graph.inputs, [&](ValueId id) { return !keptValues[id.index()]; });
    for (BlockInstance& block : graph.blocks)
        for (auto* entries : {&block.reads, &block.returns})
            std::erase_if(*entries, [&](const auto& entry) { return !keptValues[entry.second.index()]; });
    std::erase_if(graph.blocks,
                  [](const BlockInstance& block) { return block.reads.empty() && block.returns.empty(); });
}

}  // namespace

Model extractPart(const Model& original, const Revision& revision, const std::vector<ValueId>& from,
                  const std::vector<ValueId>& until) {
    Model part = rewrittenModel(original, revision);
    Graph graph = *part.graph;
    const std::vector<bool> unstorable = unstorableSizes(revision, *revision.graph());
    for (const auto* ends : {&from, &until}) {
        for (const ValueId id : *ends) {
            if (id.index() >= graph.valueCount() || graph.value(id).removed)
                throw Error("'{}' is not in the graph at this step", revision.value(id).name);
            const Fact& fact = revision.fact(id);
            if (ends == &until && id.index() < unstorable.size() && unstorable[id.index()]) continue;
            if (fact.dtype != DType::Unknown) graph.value(id).stored = {fact.dtype, fact.shape, nullptr, fact.sequence};
        }
    }
    if (!until.empty()) graph.outputs.clear();
    for (const ValueId id : until)
        if (std::ranges::count(graph.outputs, id) == 0) graph.outputs.push_back(id);
    NameSupply names(graph);
    for (const ValueId id : from) makeInput(graph, id, names);
    cutOffState(graph, revision, names);
    removeUnneeded(graph);
    for (const ValueId id : from)
        if (graph.value(id).removed)
            throw Error("the part cannot start at '{}', since its outputs do not depend on that", graph.value(id).name);
    part.graph = std::make_shared<const Graph>(std::move(graph));
    return part;
}

}  // namespace graphstep
