#include "core/ops/control/switch_merge.h"

#include "core/ir/dialect.h"
#include "core/ops/movement.h"
#include "core/ops/pieces.h"

namespace graphstep {
namespace {

[[noreturn]] void refuseTf1Loop() {
    throw Error("it belongs to a TensorFlow 1 loop or its arrays, which graphstep does not run; a graph that is frozen "
                "with lower_control_flow=False has While nodes, which do run");
}

template <class Family>
const Family* familyOfNode(const Node& node) {
    return node.meaning.op ? node.meaning.op->as<Family>() : nullptr;
}

}  // namespace

// Facts only flow forward here, since what one side of a Switch needs says nothing about the other.

void Switch::infer(Inference& facts) const {
    facts.acceptSequences();
    facts.setType(facts.input(1), DType::Bool, "a condition is a boolean");
    if (facts.input(1).count().constant()) facts.equate(facts.input(1).count(), 1, "the condition has one element");
    for (const Port& side : facts.outputs()) facts.assign(side, facts.input(0).fact(), "it passes its input on");
}

void Switch::run(Execution& io) const {
    io.setOutput(io.input(1).integers().at(0) != 0 ? 1 : 0, io.input(0));
}

void Merge::infer(Inference& facts) const {
    facts.acceptSequences();
    const Ports inputs = facts.inputs();
    const Port result = facts.output();
    if (inputs.empty()) return;
    facts.assign(facts.output(1), Fact::of(DType::Int32, {}), "an input's number is one integer");
    Fact common = inputs.front().fact();
    for (const Port& input : inputs) {
        facts.setType(result, input.dtype(), "the element type is kept");
        common = agreement(common, input.fact());
    }
    facts.assign(result, common, "it holds for every input");
    for (int axis = 0; axis < common.rank().value_or(0); ++axis)
        if (std::ranges::all_of(inputs, [&](const Port& input) { return input[axis].known(); }))
            leaveToData(facts, result[axis], fmt::format("dim{}", axis), "it depends on which input arrives");
}

void Merge::run(Execution& io) const {
    for (int index = 0; index < io.inputCount(); ++index) {
        if (!io.input(index)) continue;
        io.setOutput(0, io.input(index));
        return io.setOutput(1, Tensor::scalar<std::int32_t>(index));
    }
}

void LoopEdge::infer(Inference& facts) const {
    facts.acceptSequences();
    facts.assign(facts.output(), facts.input(0).fact(), "it passes its input on");
}

void LoopEdge::run(Execution&) const {
    refuseTf1Loop();
}

void TensorArray::infer(Inference& facts) const {
    facts.acceptSequences();
    const Fact flow = Fact::of(DType::Float32, {});
    const auto& array = facts.input(0).fact().sequence;
    const Fact declared = item.shape || !array || action == Action::Join ? item : array->common;
    switch (action) {
    case Action::Create:
        facts.assign(
            facts.output(0),
            {.dtype = item.dtype, .sequence = std::make_shared<const SequenceFact>(SequenceFact{.common = item})},
            "its items are declared");
        return facts.assign(facts.output(1), flow, "a scalar orders the array's changes");
    case Action::Change: return facts.assign(facts.output(), flow, "a scalar orders the array's changes");
    case Action::Read: return facts.assign(facts.output(), declared, "the array's items are declared");
    case Action::Count: return facts.assign(facts.output(), Fact::of(DType::Int32, {}), "a length is one integer");
    case Action::Gather:
        facts.setRank(facts.input(1), 1, "the indices are a list");
        return facts.assign(facts.output(), withAxis(declared, Axis(0), facts.input(1)[0].dim()),
                            "each index picks one item");
    case Action::Join:
        facts.assign(facts.output(0), withAxis(declared, Axis(0), {}), "the items are joined along their first axis");
        if (facts.output(0).rank())
            leaveToData(facts, facts.output(0)[0], "rows", "only a run can determine the items' lengths");
        facts.assign(facts.output(1), {DType::Int64, Shape(1)}, "each item has a length");
    }
}

void TensorArray::run(Execution&) const {
    refuseTf1Loop();
}

bool closesLoop(const Node& producer, const Node& reader) {
    if (producer.inputs.size() != 1 || reader.inputs.size() < 2 || !familyOfNode<Merge>(reader)) return false;
    const auto* edge = familyOfNode<LoopEdge>(producer);
    return edge && edge->role == LoopEdge::Role::NextIteration;
}

std::vector<bool> gatedNodes(const Graph& graph, const Topology& topology) {
    const auto opensGate = [&](NodeId id) {
        return familyOfNode<Switch>(graph.node(id)) || familyOfNode<LoopEdge>(graph.node(id));
    };
    if (std::ranges::none_of(topology.order(), opensGate)) return {};
    std::vector<int> gates(graph.nodeCount());
    std::vector<bool> gated(graph.nodeCount());
    for (const NodeId id : topology.order()) {
        const Node& node = graph.node(id);
        int open = 0;
        bool startsLoop = false;
        for (const NodeId earlier : node.controlInputs) open = std::max(open, gates[earlier.index()]);
        for (const ValueId input : node.inputs) {
            const NodeId producer = input ? graph.value(input).producer : NodeId();
            if (producer) open = std::max(open, gates[producer.index()]);
            startsLoop = startsLoop || (producer && closesLoop(graph.node(producer), node));
        }
        const auto* edge = familyOfNode<LoopEdge>(node);
        if (familyOfNode<Switch>(node) || (edge && edge->role == LoopEdge::Role::Enter)) ++open;
        if (familyOfNode<Merge>(node) && !startsLoop) --open;
        // An Exit leaves both the loop's Enter and its Switch.
        if (edge && edge->role == LoopEdge::Role::Exit) open -= 2;
        gates[id.index()] = std::max(open, 0);
        gated[id.index()] = open > 0;
    }
    return gated;
}

}  // namespace graphstep
