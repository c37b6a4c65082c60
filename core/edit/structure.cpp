#include "core/edit/draft.h"
#include "core/edit/edit.h"
#include "core/ir/dialect.h"
#include "core/ir/error.h"
#include "core/ir/input_default.h"
#include "core/ir/topology.h"
#include "core/runtime/inputs.h"
#include "core/runtime/typed_values.h"

namespace graphstep {
namespace {

void requireFreeName(const Graph& graph, const std::string& name, bool forTensor) {
    if (name.empty()) throw Error("a name cannot be empty");
    // ONNX keeps the names of nodes and of tensors apart.
    const bool taken = NameSupply(graph).fresh(name) != name;
    const bool onlyByOtherKind = forTensor ? graph.findNode(name) && !graph.findValue(name) : !graph.findNode(name);
    if (taken && (traitsOf(graph.dialect).namesTensorsAfterNodes || !onlyByOtherKind))
        throw Error("the name '{}' is taken", name);
}

}  // namespace

Model withNodeName(const Model& model, NodeId node, const std::string& name) {
    ModelDraft draft(model);
    if (draft.node(node).name == name) return model;
    requireFreeName(draft.graph, name, false);
    draft.node(node).name = name;
    const std::vector<ValueId>& outputs = draft.node(node).outputs;
    for (std::size_t index = 0; traitsOf(draft.graph.dialect).namesTensorsAfterNodes && index < outputs.size(); ++index)
        if (outputs[index]) draft.value(outputs[index]).name = tensorNameOf(name, index);
    return draft.finish();
}

Model withTensorName(const Model& model, ValueId value, const std::string& name) {
    ModelDraft draft(model);
    const Value old = draft.value(value);
    if (old.name == name) return model;
    if (old.producer && traitsOf(draft.graph.dialect).namesTensorsAfterNodes) {
        if (draft.node(old.producer).outputs.front() != value)
            throw Error("'{}' is named after its node, so rename {}", old.name, draft.node(old.producer).label());
        return withNodeName(model, old.producer, name);
    }
    requireFreeName(draft.graph, name, true);
    draft.value(value).name = name;
    return draft.finish();
}

Model withOutput(const Model& model, ValueId value, const Fact& fact) {
    ModelDraft draft(model);
    Value& chosen = draft.value(value);
    if (std::ranges::count(draft.graph.outputs, value) > 0) throw Error("'{}' is already an output", chosen.name);
    if (chosen.kind != Value::Kind::Input && (fact.dtype != DType::Unknown || fact.shape))
        chosen.stored = {fact.dtype, fact.shape, nullptr, fact.sequence};
    draft.graph.outputs.push_back(value);
    return draft.finish();
}

Model withFixedInput(const Model& model, ValueId input, const std::string& text) {
    ModelDraft draft(model);
    const Value old = draft.value(input);
    if (!old.producer && old.kind != Value::Kind::Input && !isInputDefault(old))
        throw Error("'{}' is not an input", old.name);
    const Value& declaring = old.producer ? draft.value(draft.node(old.producer).inputs.at(0)) : old;
    Fact fact = declaring.weight ? Fact::of(declaring.weight->dtype, declaring.weight->extents) : declaring.stored;
    if (fact.dtype == DType::Unknown) throw Error("the element type of '{}' is unknown", old.name);
    if (!fact.shape) fact.shape = Shape();
    if (!fact.extents())
        throw Error("'{}' has the open shape {}, so it cannot be one constant", old.name, fact.displayShape());
    if (old.producer) draft.node(old.producer).removed = true;
    draft.value(input) = {.name = old.name,
                          .kind = Value::Kind::Weight,
                          .weight = Weight::holding(typedTensor(text, fact)),
                          .quantization = old.quantization};
    std::erase(draft.graph.inputs, input);
    draft.changed(draft.readersOf(input));
    return draft.finish();
}

Model withFixedInputs(Model model, const std::map<std::string, std::string>& texts) {
    for (const auto& [name, text] : texts) {
        const ValueId input = findInput(*model.graph, name);
        if (!input) throw Error("the model has no input '{}' to give a value", name);
        try {
            model = withFixedInput(model, input, text);
        } catch (const Error& error) {
            throw Error("the value of '{}': {}", name, error.what());
        }
    }
    return model;
}

Model withControlDependency(const Model& model, NodeId node, NodeId before) {
    ModelDraft draft(model);
    Node& waiting = draft.node(node);
    const std::string awaited = draft.node(before).label();
    if (node == before) throw Error("{} cannot wait for itself", awaited);
    if (std::ranges::count(waiting.controlInputs, before) > 0)
        throw Error("{} already waits for {}", waiting.label(), awaited);

    std::vector<bool> seen(draft.graph.nodeCount());
    for (std::vector<NodeId> pending{before}; !pending.empty();) {
        const NodeId id = pending.back();
        pending.pop_back();
        if (id == node) throw Error("{} already comes after {}, so this would make a cycle", awaited, waiting.label());
        if (!id || seen[id.index()]) continue;
        seen[id.index()] = true;
        for (const ValueId input : draft.graph.node(id).inputs)
            if (input) pending.push_back(draft.graph.value(input).producer);
        std::ranges::copy(draft.graph.node(id).controlInputs, std::back_inserter(pending));
    }
    waiting.controlInputs.push_back(before);
    return draft.finish();
}

}  // namespace graphstep
