#include "core/ops/port_facts.h"

#include "core/ir/history.h"

namespace graphstep {
namespace {

const Fact nothingKnown;

std::vector<std::optional<Fact>> factsAt(const Revision& revision, const std::vector<ValueId>& ids) {
    std::vector<std::optional<Fact>> facts(ids.size());
    for (std::size_t index = 0; index < ids.size(); ++index)
        if (ids[index]) facts[index] = revision.fact(ids[index]);
    return facts;
}

}  // namespace

PortFacts::PortFacts(std::vector<std::optional<Fact>> inputs, std::vector<int> dataInputs,
                     std::vector<std::optional<Fact>> outputs)
    : m_inputs(std::move(inputs)), m_dataInputs(std::move(dataInputs)), m_outputs(std::move(outputs)) {}

PortFacts::PortFacts(const Revision& revision, const Node& node)
    : PortFacts(factsAt(revision, node.inputs), node.meaning.dataInputs, factsAt(revision, node.outputs)) {}

bool PortFacts::hasInput(int index) const {
    return index < inputCount() && m_dataInputs[index] >= 0 && m_inputs[m_dataInputs[index]].has_value();
}

bool PortFacts::hasOutput(int index) const {
    return index < outputCount() && m_outputs[index].has_value();
}

const Fact& PortFacts::input(int index) const {
    return hasInput(index) ? *m_inputs[m_dataInputs[index]] : nothingKnown;
}

const Fact& PortFacts::output(int index) const {
    return hasOutput(index) ? *m_outputs[index] : nothingKnown;
}

Fact PortFacts::operand(const Operand& operand) const {
    if (operand.literal()) return Fact::of(operand.literal());
    return operand.input() < 0 ? Fact() : m_inputs.at(operand.input()).value_or(Fact());
}

Tensor PortFacts::value(const Operand& operand) const {
    if (operand.literal() || operand.input() < 0) return operand.literal();
    const auto& fact = m_inputs.at(operand.input());
    return fact && fact->exact() ? *fact->exact() : Tensor();
}

std::optional<Ints> PortFacts::integers(const Operand& operand) const {
    const Tensor tensor = value(operand);
    return tensor ? std::optional(tensor.integers()) : std::nullopt;
}

}  // namespace graphstep
