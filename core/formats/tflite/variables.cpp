#include "core/formats/tflite/variables.h"

#include "core/formats/tflite/tensors.h"

#include <map>

namespace graphstep::tflite {
namespace {

/// Empty unless the node's first input is straight from a VAR_HANDLE.
std::string variableAt(const Graph& graph, const Node& node) {
    const NodeId handle = node.inputs.empty() || !node.inputs[0] ? NodeId() : graph.value(node.inputs[0]).producer;
    if (!handle || graph.node(handle).source->type != "VAR_HANDLE") return {};
    std::string name;
    for (const char* part : {"container", "shared_name"}) {
        const AttributeValue* text = graph.node(handle).source->find(part);
        name += (text ? textOf(*text) : "") + "/";
    }
    return name;
}

bool isAssignment(const Node& node) {
    return node.source->type == "ASSIGN_VARIABLE" && node.inputs.size() == 2 && node.inputs[1];
}

bool assignsInside(const Node& node) {
    for (const auto& [name, region] : node.source->regions())
        for (const NodeId id : region.graph->nodes())
            if (isAssignment(region.graph->node(id)) || assignsInside(region.graph->node(id))) return true;
    return false;
}

/// What a variable holds: a value of the graph, or else a constant from the graph that initializes it.
struct Held {
    ValueId value;
    const Value* initial = nullptr;
};

/// Calls `visit` for each read, in order, with what its variable then holds.
void followVariables(const Graph& graph, const std::vector<NodeId>& order,
                     const std::function<void(NodeId, Held)>& visit) {
    // Each subgraph that a caller can run starts from the initial values.
    std::map<std::string, const Value*> initial;
    std::map<std::pair<std::string, std::string>, ValueId> assigned;
    bool lost = false;
    for (const NodeId id : order) {
        const Node& node = graph.node(id);
        const std::string name = variableAt(graph, node);
        const AttributeValue* part = name.empty() ? nullptr : noteOf(graph.value(node.inputs[0]), subgraphNote);
        const std::pair key{part ? textOf(*part) : "", name};
        if (node.source->type == "CALL_ONCE") {
            for (const auto& [role, region] : node.source->regions())
                for (const NodeId inner : region.graph->nodes())
                    if (const Node& step = region.graph->node(inner); isAssignment(step))
                        initial[variableAt(*region.graph, step)] = &region.graph->value(step.inputs[1]);
        } else if (isAssignment(node) && !name.empty()) {
            assigned[key] = node.inputs[1];
        } else if (isAssignment(node) || assignsInside(node)) {
            lost = true;
        } else if (node.source->type == "READ_VARIABLE") {
            const bool known = !lost && !name.empty();
            visit(id, !known ? Held() : assigned.contains(key) ? Held{assigned[key]} : Held{{}, initial[name]});
        }
    }
}

}  // namespace

void linkVariables(Graph& graph) {
    followVariables(graph, graph.nodes(), [&](NodeId read, Held held) {
        if (graph.node(read).inputs.size() != 1) return;
        if (held.initial && held.initial->weight) {
            held.value = graph.addValue(*held.initial);
            addNote(graph.value(held.value), initialValueNote, true);
        }
        if (held.value) graph.node(read).inputs.push_back(held.value);
    });
}

NodeId firstUnfaithfulRead(const Graph& graph, const std::vector<NodeId>& order) {
    NodeId first;
    followVariables(graph, order, [&](NodeId read, Held held) {
        const std::vector<ValueId>& inputs = graph.node(read).inputs;
        if (first || inputs.size() < 2 || !inputs[1] || inputs[1] == held.value) return;
        const WeightPtr& linked = graph.value(inputs[1]).weight;
        if (!linked || !held.initial || !held.initial->weight || linked->load() != held.initial->weight->load())
            first = read;
    });
    return first;
}

}  // namespace graphstep::tflite
