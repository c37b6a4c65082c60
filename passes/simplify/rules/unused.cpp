#include "core/ir/input_default.h"
#include "core/ops/nn/recurrent.h"
#include "passes/simplify/rules.h"

namespace graphstep::simplifying {

void dropWeightInputs(RuleContext& context) {
    WorkingGraph& graph = context.graph;
    std::vector<ValueId> weights;
    bool hasLayerWeights = false;
    for (const ValueId id : graph.edits().base().values()) {
        if (graph.value(id).kind != Value::Kind::Weight) continue;
        if (!isInputDefault(graph.value(id))) return;
        weights.push_back(id);
        for (const Use& use : graph.edits().uses(id)) {
            const OperatorPtr& op = graph.node(use.node).meaning.op;
            hasLayerWeights = hasLayerWeights || (op && op->category() == Category::Layer);
        }
    }
    if (weights.size() < 2 || !hasLayerWeights) return;
    if (!context.beginStep(
            weights.front(), Sentence() << fmt::format("The {} weights are no longer inputs", weights.size()),
            Sentence() << "The file lists every weight as an input too, as older exporters did. No weight can be "
                          "folded while a caller may replace it. Skip this rule if you do feed them."))
        return;
    for (const ValueId id : weights) {
        Value value = graph.value(id);
        value.source = nullptr;
        value.removed = !graph.isRead(id);
        graph.edits().history().setValue(id, std::move(value));
    }
}

void removeDeadNode(RuleContext& context, NodeId id) {
    WorkingGraph& graph = context.graph;
    if (std::ranges::any_of(graph.node(id).outputs, [&](ValueId output) { return graph.isRead(output); }) ||
        !graph.isRemovable(id))
        return;
    Patch patch(graph.edits());
    patch.erase(id);
    context.commit(patch, id, Gain::Any, Sentence() << "Removed the unused " << context.link(id),
                   Sentence() << "No node reads its result, and it is not an output of the graph.");
}

void dropZeroStates(RuleContext& context, NodeId id) {
    constexpr int firstState = 5;
    WorkingGraph& graph = context.graph;
    if (!graph.as<Recurrent>(id)) return;
    const Node& node = graph.node(id);
    Patch patch(graph.edits());
    bool hasZeros = false;
    for (const int index : {firstState, firstState + 1}) {
        const ValueId state = graph.input(id, index);
        if (!state || graph.constant(state) || graph.uniformValue(state) != 0.0) continue;
        const int position = node.meaning.dataInputs[index];
        if (node.meaning.signature->inputs.at(position, node.portCount())->arity != PortSpec::Arity::Optional) continue;
        patch.redirect({id, position}, {});
        hasZeros = true;
    }
    if (hasZeros)
        context.commit(patch, id, Gain::NoMoreNodes, Sentence() << "Dropped the initial state of " << context.link(id),
                       Sentence() << "It is all zeros, which is what the layer starts from when it is given none.");
}

}  // namespace graphstep::simplifying
