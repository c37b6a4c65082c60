#include "core/edit/draft.h"
#include "core/edit/edit.h"
#include "core/ir/dialect.h"
#include "core/ir/error.h"
#include "core/ir/topology.h"

#include <algorithm>
#include <set>

namespace graphstep {
namespace {

bool isGraphOutput(const Graph& graph, ValueId value) {
    return std::ranges::count(graph.outputs, value) > 0;
}

void dropNode(Graph& graph, NodeId id) {
    graph.node(id).removed = true;
    for (const ValueId output : graph.node(id).outputs) {
        if (output) graph.value(output).removed = true;
        std::erase(graph.outputs, output);
    }
}

/// Drops the weights and the nodes that only the removed nodes read. Inputs stay, since callers supply them.
void dropUnread(Graph& graph, std::vector<ValueId> candidates) {
    std::vector<int> readers(graph.valueCount());
    for (const NodeId id : graph.nodes())
        for (const ValueId input : graph.node(id).inputs)
            if (input) ++readers[input.index()];
    for (const ValueId output : graph.outputs) ++readers[output.index()];
    const auto isUnread = [&](ValueId value) { return !value || readers[value.index()] == 0; };
    while (!candidates.empty()) {
        const ValueId id = candidates.back();
        candidates.pop_back();
        if (!id || !isUnread(id) || graph.value(id).removed) continue;
        const NodeId producer = graph.value(id).producer;
        if (graph.value(id).kind == Value::Kind::Weight) graph.value(id).removed = true;
        if (!producer || !std::ranges::all_of(graph.node(producer).outputs, isUnread)) continue;
        dropNode(graph, producer);
        for (const ValueId input : graph.node(producer).inputs)
            if (input && --readers[input.index()] == 0) candidates.push_back(input);
    }
    for (const NodeId id : graph.nodes())
        std::erase_if(graph.node(id).controlInputs, [&](NodeId before) { return graph.node(before).removed; });
}

/// The first data input that is computed or supplied, or else the first of all.
ValueId mainInputOf(const Graph& graph, const Node& node) {
    ValueId first;
    for (int port = 0; port < node.portCount(); ++port) {
        const ValueId input = node.inputs[port];
        if (!input || (node.meaning.op && !node.meaning.isData(port))) continue;
        if (!graph.value(input).weight && graph.value(input).kind != Value::Kind::Weight) return input;
        if (!first) first = input;
    }
    return first;
}

}  // namespace

Model withNodeBypassed(const Model& model, NodeId node, const std::function<Fact(ValueId)>& factOf) {
    ModelDraft draft(model);
    Graph& graph = draft.graph;
    const Node old = draft.node(node);
    const ValueId source = mainInputOf(graph, old);
    if (!source || old.outputs.empty() || !old.outputs.front())
        throw Error("{} has no input that could take the place of its output", old.label());
    for (const ValueId other : std::span(old.outputs).subspan(1))
        if (other && (!draft.readersOf(other).empty() || isGraphOutput(graph, other)))
            throw Error("its output '{}' is used too, and only the first can be bypassed", graph.value(other).name);

    const ValueId result = old.outputs.front();
    const std::vector<NodeId> readers = draft.readersOf(result);
    for (const NodeId reader : readers) std::ranges::replace(graph.node(reader).inputs, result, source);
    if (isGraphOutput(graph, result)) {
        if (!graph.value(source).producer || isGraphOutput(graph, source))
            throw Error("the output '{}' would be the same tensor as '{}'", graph.value(result).name,
                        graph.value(source).name);
        // Callers know an output by its name.
        if (!traitsOf(graph.dialect).namesTensorsAfterNodes) graph.value(source).name = graph.value(result).name;
        graph.value(source).stored = factOf(source);
        std::ranges::replace(graph.outputs, result, source);
    }
    dropNode(graph, node);
    dropUnread(graph, old.inputs);
    draft.changed(readers);
    return draft.finish();
}

Model withoutNode(const Model& model, NodeId node, const std::function<Fact(ValueId)>& factOf) {
    ModelDraft draft(model);
    Graph& graph = draft.graph;
    const ValueId source = mainInputOf(graph, draft.node(node));
    const Topology topology(*model.graph);
    std::vector<ValueId> released;
    for (std::vector<NodeId> pending{node}; !pending.empty();) {
        const NodeId id = pending.back();
        pending.pop_back();
        if (graph.node(id).removed) continue;
        dropNode(graph, id);
        std::ranges::copy(graph.node(id).inputs, std::back_inserter(released));
        for (const ValueId output : graph.node(id).outputs)
            if (output)
                for (const auto& use : topology.uses(output)) pending.push_back(use.node);
    }
    const bool lostOutput = graph.outputs.size() < model.graph->outputs.size();
    const bool isActivation = source && graph.value(source).producer && !graph.value(source).weight;
    if (lostOutput && isActivation && !graph.value(source).removed && !isGraphOutput(graph, source)) {
        graph.value(source).stored = factOf(source);
        graph.outputs.push_back(source);
    }
    if (graph.outputs.empty()) throw Error("every output depends on it, and nothing is computed before it");
    dropUnread(graph, std::move(released));
    return draft.finish();
}

}  // namespace graphstep
