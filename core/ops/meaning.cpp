// The questions about operators that core/ir/dialect.h declares.

#include "core/ir/dialect.h"
#include "core/ops/generate/constant.h"
#include "core/ops/inference.h"

namespace graphstep {

WeightPtr constantOf(const Meaning& meaning) {
    const auto* constant = meaning.op ? meaning.op->as<Constant>() : nullptr;
    return constant ? constant->value : nullptr;
}

std::variant<std::vector<DType>, std::string> outputTypesOf(const Node& node, const std::vector<DType>& inputs,
                                                            int outputCount) {
    std::vector<Inference::Entry> operands;
    std::size_t unusedId = 0;
    for (const ValueId id : node.inputs) {
        operands.push_back({id, {inputs[operands.size()]}});
        if (id) unusedId = std::max(unusedId, id.index() + 1);
    }
    std::vector<Inference::Entry> results(outputCount);
    for (Inference::Entry& result : results) result.value = ValueId(unusedId++);
    Inference facts(std::move(operands), node.meaning.dataInputs, 0, std::move(results), nullptr);
    if (const auto findings = facts.apply(*node.meaning.op); !findings.conflicts.empty())
        return findings.conflicts.front().message;
    std::vector<DType> types;
    for (const Inference::Entry& entry : facts.outputEntries()) types.push_back(entry.fact.dtype);
    return types;
}

}  // namespace graphstep
