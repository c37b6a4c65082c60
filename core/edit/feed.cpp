#include "core/edit/draft.h"
#include "core/edit/edit.h"
#include "core/formats/binding/binding.h"
#include "core/formats/dialects.h"
#include "core/ir/dialect.h"
#include "core/ir/symbol.h"
#include "core/ir/topology.h"

namespace graphstep {
namespace {

void requireFits(const Value& input, const Value& output) {
    const Fact& wanted = input.stored;
    const Fact& offered = output.stored;
    if (wanted.dtype != DType::Unknown && offered.dtype != DType::Unknown && wanted.dtype != offered.dtype)
        throw Error("'{}' is {}, but '{}' takes {}", output.name, nameOf(offered.dtype), input.name,
                    nameOf(wanted.dtype));
}

/// One file has one version of each operator set, so a node that moves in must mean the same under the model's.
void moveToVersionOf(Model& model, const Graph& from, Node& node) {
    const Source& source = *node.source;
    if (source.dialect != model.graph->dialect || !traitsOf(source.dialect).hasOpsets) return;
    const int version = model.opsets.emplace(source.domain, source.version).first->second;
    if (version == source.version) return;
    Node moved = node;
    Source versioned = source;
    versioned.version = version;
    moved.source = std::make_shared<const Source>(std::move(versioned));
    const Meaning meaning = meaningOf(from, moved, model.rules.get());
    if (node.meaning.status != Meaning::Status::Whole || meaning.status != Meaning::Status::Whole ||
        !source.regions().empty() || !meaning.op->equals(*node.meaning.op))
        throw Error("{} ({}) is written for opset {} and is not known to mean the same in this model's opset {}",
                    node.label(), source.type, source.version, version);
    node.source = moved.source;
    node.meaning = meaning;
}

/// Appends a graph that has no removed ids. Returns its first output, in the draft's ids.
ValueId appendPart(ModelDraft& draft, const Graph& part) {
    const std::size_t firstValue = draft.graph.valueCount();
    const std::size_t firstNode = draft.graph.nodeCount();
    const auto shifted = [&](ValueId id) { return id ? ValueId(firstValue + id.index()) : id; };
    NameSupply tensorNames(draft.graph);
    NameSupply nodeNames(draft.graph);
    for (const ValueId id : part.values()) {
        Value value = part.value(id);
        value.name = tensorNames.fresh(value.name);
        value.producer = {};
        draft.graph.addValue(std::move(value));
    }
    for (const NodeId id : part.nodes()) {
        Node node = part.node(id);
        moveToVersionOf(draft.model, part, node);
        for (ValueId& input : node.inputs) input = shifted(input);
        for (ValueId& output : node.outputs) output = shifted(output);
        for (NodeId& awaited : node.controlInputs) awaited = NodeId(firstNode + awaited.index());
        if (traitsOf(part.dialect).namesTensorsAfterNodes && !node.outputs.empty() && node.outputs[0]) {
            node.name = draft.graph.value(node.outputs[0]).name;
            for (std::size_t index = 1; index < node.outputs.size(); ++index)
                if (node.outputs[index]) draft.graph.value(node.outputs[index]).name = tensorNameOf(node.name, index);
        } else if (!node.name.empty()) {
            node.name = nodeNames.fresh(node.name);
        }
        draft.graph.addNode(std::move(node));
    }
    for (const ValueId input : part.inputs) draft.graph.inputs.push_back(shifted(input));
    return shifted(part.outputs.front());
}

}  // namespace

Model withInputFrom(const Model& model, ValueId input, const Model& feeder, ValueId output) {
    ModelDraft draft(model);
    ModelDraft source(feeder);
    if (draft.value(input).kind != Value::Kind::Input) throw Error("'{}' is not an input", draft.value(input).name);
    requireFits(draft.value(input), source.value(output));
    if (!draft.model.rules) {
        draft.model.rules = feeder.rules;
        draft.model.rulesText = feeder.rulesText;
    }
    source.graph.outputs = {output};
    const ValueId fed = appendPart(draft, Symbol::fromGraph(source.graph, feeder.rules)[0].toGraph());

    if (!draft.value(fed).quantization) draft.value(fed).quantization = draft.value(input).quantization;
    const std::vector<NodeId> readers = draft.readersOf(input);
    for (const NodeId reader : readers) std::ranges::replace(draft.node(reader).inputs, input, fed);
    std::ranges::replace(draft.graph.outputs, input, fed);
    std::erase(draft.graph.inputs, input);
    for (BlockInstance& block : draft.graph.blocks)
        for (auto* entries : {&block.reads, &block.returns})
            for (auto& entry : *entries)
                if (entry.second == input) entry.second = fed;
    draft.value(input).removed = true;
    draft.changed(readers);
    return draft.finish();
}

}  // namespace graphstep
