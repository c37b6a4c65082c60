#include "core/edit/draft.h"

#include "core/formats/dialects.h"
#include "core/ir/error.h"
#include "core/ir/topology.h"
#include "core/ops/constant.h"

#include <unordered_set>

namespace graphstep {

Node& ModelDraft::node(NodeId id) {
    if (!id || id.index() >= graph.nodeCount() || graph.node(id).removed)
        throw Error("only the model's own nodes can be edited, not what a pass inserted");
    return graph.node(id);
}

Value& ModelDraft::value(ValueId id) {
    if (!id || id.index() >= graph.valueCount() || graph.value(id).removed)
        throw Error("only the model's own tensors can be edited, not what a pass inserted");
    return graph.value(id);
}

void ModelDraft::changed(const std::vector<NodeId>& nodes) {
    const Topology topology(graph);
    const std::unordered_set<ValueId> outputs(graph.outputs.begin(), graph.outputs.end());
    std::vector<bool> affected(graph.nodeCount());
    for (const NodeId id : nodes) affected[id.index()] = true;
    for (const NodeId id : topology.order()) {
        if (!affected[id.index()]) continue;
        Node& reader = graph.node(id);
        // A node that was bound with C++ rules, which the model does not carry, keeps its meaning.
        Meaning meaning = meaningOf(reader, constantInputs(graph, reader), model.rules.get());
        if (meaning.status != Meaning::Status::Unknown || !reader.meaning.op) reader.meaning = std::move(meaning);
        const auto* constant = reader.meaning.op ? reader.meaning.op->as<Constant>() : nullptr;
        for (const ValueId output : reader.outputs) {
            if (!output) continue;
            Value& result = graph.value(output);
            result.weight = constant ? constant->value : nullptr;
            // ONNX wants a rank for each output of the graph.
            const auto rank = outputs.contains(output) ? result.stored.rank() : std::nullopt;
            result.stored.shape = rank ? std::optional(Shape(*rank)) : std::nullopt;
            for (const Use& use : topology.uses(output)) affected[use.node.index()] = true;
        }
    }
}

std::vector<NodeId> ModelDraft::readersOf(ValueId value) const {
    std::vector<NodeId> readers = graph.nodes();
    std::erase_if(readers, [&](NodeId id) { return std::ranges::count(graph.node(id).inputs, value) == 0; });
    return readers;
}

void ModelDraft::replaceConstant(NodeId node, int position, const Tensor& tensor) {
    const ValueId old = graph.node(node).inputs[position];
    graph.node(node).inputs[position] = {};
    const bool orphaned = old && readersOf(old).empty() && std::ranges::count(graph.outputs, old) == 0;
    if (orphaned && graph.value(old).kind == Value::Kind::Weight) graph.value(old).removed = true;
    const std::string name =
        old ? graph.value(old).name : graph.node(node).label() + "_" + graph.node(node).inputName(position);
    graph.node(node).inputs[position] = graph.addWeight(NameSupply(graph).fresh(name), Weight::holding(tensor));
}

Model ModelDraft::finish() {
    model.graph = std::make_shared<const Graph>(std::move(graph));
    return std::move(model);
}

bool namesTensorsAfterNodes(const Graph& graph) {
    return graph.dialect != "onnx" && graph.dialect != "tflite";
}

}  // namespace graphstep
