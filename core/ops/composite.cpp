#include "core/ops/composite.h"

#include "core/ops/inference.h"
#include "core/ops/lowered_facts.h"

namespace graphstep {

void Composite::infer(Inference& facts) const {
    facts.followLowering([this](Lowering& lowering) { lower(lowering); });
}

void Composite::lower(Lowering& lowering) const {
    CompositeCall call(*this, lowering);
    definition->lower(call);
}

Dim Composite::operations(const PortFacts& ports) const {
    return operationsOfLowering(ports, [this](Lowering& lowering) { lower(lowering); });
}

Term CompositeCall::operator[](std::string_view port) const {
    const int position = m_op.definition->ports.position(port, m_op.portCount);
    if (position < 0) return {};
    return term(lowering().input(position));
}

Terms CompositeCall::group() const {
    const PortList& ports = m_op.definition->ports;
    const int first = ports.position(ports.group()->name, m_op.portCount);
    Terms members;
    for (int member = 0; member < ports.groupSize(m_op.portCount); ++member)
        members.push_back(term(lowering().input(first + member)));
    if (members.empty()) throw Error("the input '{}' has no members", ports.group()->name);
    return members;
}

const AttributeValue* CompositeCall::find(std::string_view name) const {
    const auto found = std::ranges::find(m_op.attributes, name, &std::pair<std::string, AttributeValue>::first);
    return found == m_op.attributes.end() ? nullptr : &found->second;
}

const AttributeValue& CompositeCall::attribute(std::string_view name) const {
    if (const AttributeValue* value = find(name)) return *value;
    throw Error("the attribute '{}' is missing", name);
}

Ints CompositeCall::integers(std::string_view name, std::size_t count) const {
    Ints list = toIntegers(attribute(name));
    if (list.size() == 1) list.resize(count, list.front());
    if (list.size() != count) throw Error("'{}' has {} entries where {} are needed", name, list.size(), count);
    return list;
}

DType CompositeCall::dtype(std::string_view name, DType fallback) const {
    if (!has(name)) return fallback;
    const DType named = dtypeNamed(textOf(attribute(name))).value_or(DType::Unknown);
    if (named == DType::Unknown) throw Error("'{}' is not an element type", textOf(attribute(name)));
    return named;
}

void CompositeCall::give(const Terms& results) const {
    for (std::size_t index = 0; index < results.size(); ++index) give(results[index], static_cast<int>(index));
}

}  // namespace graphstep
