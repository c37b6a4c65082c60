#include "core/edit/draft.h"

#include "core/formats/dialects.h"
#include "core/ir/error.h"
#include "core/ir/input_default.h"
#include "core/ir/topology.h"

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
        Meaning meaning = meaningOf(graph, reader, model.rules.get());
        if (meaning.status != Meaning::Status::Unknown || !reader.meaning.op) reader.meaning = std::move(meaning);
        const WeightPtr constant = constantOf(reader.meaning);
        for (const ValueId output : reader.outputs) {
            if (!output) continue;
            Value& result = graph.value(output);
            result.weight = constant;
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

void ModelDraft::replaceConstants(const std::vector<NewConstant>& constants) {
    std::vector<ValueId> replaced;
    for (const NewConstant& constant : constants)
        replaced.push_back(std::exchange(graph.node(constant.node).inputs[constant.position], {}));
    std::unordered_set<ValueId> read(graph.outputs.begin(), graph.outputs.end());
    for (const NodeId id : graph.nodes()) read.insert(graph.node(id).inputs.begin(), graph.node(id).inputs.end());
    for (const ValueId old : replaced)
        if (old && !read.contains(old) && graph.value(old).kind == Value::Kind::Weight) graph.value(old).removed = true;

    NameSupply names(graph);
    std::unordered_map<ValueId, std::pair<ValueId, Tensor>> successors;
    for (std::size_t index = 0; index < constants.size(); ++index) {
        const auto& [node, position, tensor] = constants[index];
        const ValueId old = replaced[index];
        ValueId& input = graph.node(node).inputs[position];
        if (const auto found = successors.find(old); found != successors.end() && found->second.second == tensor) {
            input = found->second.first;
            continue;
        }
        const std::string name =
            old ? graph.value(old).name : graph.node(node).label() + "_" + graph.node(node).inputName(position);
        input = graph.addWeight(names.fresh(name), Weight::holding(tensor));
        if (old) graph.value(input).quantization = graph.value(old).quantization;
        if (!old || !successors.emplace(old, std::pair(input, tensor)).second) continue;
        if (graph.value(old).removed && isInputDefault(graph.value(old)))
            graph.value(input).source = graph.value(old).source;
    }
}

Model ModelDraft::finish() {
    model.graph = std::make_shared<const Graph>(std::move(graph));
    return std::move(model);
}

}  // namespace graphstep
