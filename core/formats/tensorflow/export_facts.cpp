#include "core/formats/tensorflow/export_facts.h"

#include "core/formats/tensorflow/dialect.h"
#include "core/formats/tensorflow/graph_reader.h"
#include "core/formats/tensorflow/values.h"
#include "core/ops/control/switch_merge.h"
#include "core/ops/inference.h"

#include <unordered_map>

namespace graphstep::tensorflow {
namespace {

std::string allowedNodeName(std::string name) {
    const auto isPlain = [](unsigned char letter) {
        return (letter < 0x80 && std::isalnum(letter) != 0) || letter == '.';
    };
    std::ranges::replace_if(
        name, [&](char letter) { return !isPlain(letter) && letter != '/' && letter != '-' && letter != '>'; }, '_');
    return !name.empty() && isPlain(name.front()) ? name : "node" + name;
}

DType parameterType(const Node& node, int position, const Weight& weight) {
    const PortSpec* port =
        node.meaning.signature ? node.meaning.signature->inputs.at(position, node.portCount()) : nullptr;
    if (!port || weight.dtype != DType::Int64 || node.meaning.isData(position)) return weight.dtype;
    const Tensor numbers = weight.loadIfSmall(maxFoldedElements);
    const bool fits = numbers && numbers.cast(DType::Int32).integers() == numbers.integers();
    const bool mayBeNarrow = std::ranges::count(port->types, DType::Int32) > 0;
    return fits && mayBeNarrow && elementType(node.source->find(typeAttributeOf(*port))) != DType::Int64 ? DType::Int32
                                                                                                         : DType::Int64;
}

/// An edit may have changed the types that the file states downstream of it.
void followTypes(const Node& node, std::vector<DType>& types) {
    std::vector<Inference::Entry> inputs;
    std::vector<Inference::Entry> outputs;
    for (const ValueId input : node.inputs) inputs.push_back({input, {input ? types[input.index()] : DType::Unknown}});
    for (const ValueId output : node.outputs) outputs.push_back({output});
    Inference facts(std::move(inputs), node.meaning.dataInputs, node.captureCount, std::move(outputs), nullptr);
    facts.apply(*node.meaning.op);
    for (const auto& [output, fact] : facts.outputEntries())
        if (output && fact.dtype != DType::Unknown) types[output.index()] = fact.dtype;
}

}  // namespace

FileNames::FileNames(const Graph& graph) : nodes(graph.nodeCount()), tensors(graph.valueCount()) {
    std::unordered_map<std::string, int> taken;
    const auto give = [&](std::string& name, const std::string& wanted) {
        if (!name.empty()) return;
        const std::string stem = name = allowedNodeName(wanted);
        while (!taken.emplace(name, 1).second) name = fmt::format("{}_{}", stem, ++taken[stem]);
    };
    for (const auto* ends : {&graph.inputs, &graph.outputs}) {
        for (const ValueId id : *ends) {
            const Value& value = graph.value(id);
            if (value.producer)
                give(nodes[value.producer.index()], graph.node(value.producer).label());
            else if (value.kind != Value::Kind::Computed)
                give(tensors[id.index()], value.name);
        }
    }
    for (const NodeId id : graph.nodes()) {
        const Node& node = graph.node(id);
        const std::string& name = nodes[id.index()];
        give(nodes[id.index()], node.label());
        for (std::size_t index = 0; index < node.outputs.size(); ++index)
            if (node.outputs[index])
                tensors[node.outputs[index].index()] = index == 0 ? name : fmt::format("{}:{}", name, index);
    }
    for (const ValueId id : graph.values()) {
        if (graph.value(id).kind != Value::Kind::Computed) give(tensors[id.index()], graph.value(id).name);
        if (tensors[id.index()].empty()) tensors[id.index()] = graph.value(id).name;
    }
}

std::vector<DType> typesInFile(const Graph& graph, const Topology& topology) {
    std::vector<DType> types(graph.valueCount());
    for (const ValueId id : graph.values()) {
        const Value& value = graph.value(id);
        types[id.index()] = value.weight ? value.weight->dtype : value.stored.dtype;
        if (const auto uses = topology.uses(id); value.kind == Value::Kind::Weight && value.weight && uses.size() == 1)
            types[id.index()] = parameterType(graph.node(uses[0].node), uses[0].input, *value.weight);
    }
    for (const NodeId id : topology.order())
        if (const Node& node = graph.node(id); node.meaning.op && !node.inputs.empty()) followTypes(node, types);
    return types;
}

std::vector<NodeId> loopAnchors(const Graph& graph, const Topology& topology) {
    std::vector<NodeId> anchors(graph.valueCount());
    std::vector<int> depths(graph.nodeCount());  // How many loops lie around each node's results.
    const auto depthOf = [&](ValueId value) {
        const NodeId producer = graph.value(value).producer;
        return producer ? depths[producer.index()] : 0;
    };
    for (const NodeId id : topology.order()) {
        const Node& node = graph.node(id);
        std::vector<NodeId> earlier = node.controlInputs;
        for (const ValueId input : node.inputs)
            if (input && graph.value(input).producer) earlier.push_back(graph.value(input).producer);
        const auto deepest = std::ranges::max_element(earlier, {}, [&](NodeId other) { return depths[other.index()]; });
        const int depth = deepest == earlier.end() ? 0 : depths[deepest->index()];
        for (const ValueId input : node.inputs) {
            if (!input || depth == 0) continue;
            const Value& value = graph.value(input);
            if (value.kind == Value::Kind::Weight && !anchors[input.index()]) anchors[input.index()] = *deepest;
            if (value.kind == Value::Kind::Input)
                throw Error("the node '{}' is inside a loop, so it cannot read the input '{}'", node.label(),
                            value.name);
        }
        const auto* edge = node.meaning.op ? node.meaning.op->as<LoopEdge>() : nullptr;
        const bool leaves = edge && edge->role == LoopEdge::Role::Exit;
        if (leaves && depth == 0)
            throw Error("the node '{}' leaves a loop that the graph does not enter", node.label());
        depths[id.index()] = depth + (leaves ? -1 : edge && edge->role == LoopEdge::Role::Enter ? 1 : 0);
    }
    const std::vector<ValueId> unread = unreadOutputs(graph);
    for (const ValueId output : graph.outputs)
        if (depthOf(output) > 0 && (graph.outputs.size() == 1 || std::ranges::count(unread, output) == 0))
            throw Error("the node '{}' is inside a loop, so its result cannot be an output",
                        graph.node(graph.value(output).producer).label());
    return anchors;
}

}  // namespace graphstep::tensorflow
