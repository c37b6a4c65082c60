#pragma once

#include "core/ir/fact.h"
#include "core/ops/operand.h"

#include <optional>
#include <vector>

namespace graphstep {

struct Node;
class Revision;

/// What is known of one node's ports, to read only. Inputs are numbered as the family numbers them.
class PortFacts {
public:
    /// `inputs` and `outputs` are in the node's order; an absent port has no fact.
    PortFacts(std::vector<std::optional<Fact>> inputs, std::vector<int> dataInputs,
              std::vector<std::optional<Fact>> outputs);
    PortFacts(const Revision& revision, const Node& node);

    int inputCount() const { return static_cast<int>(m_dataInputs.size()); }
    int outputCount() const { return static_cast<int>(m_outputs.size()); }
    bool hasInput(int index) const;
    bool hasOutput(int index) const;
    /// Nothing is known of an absent port.
    const Fact& input(int index) const;
    const Fact& output(int index = 0) const;

    Fact operand(const Operand& operand) const;
    /// The operand's value if it is a literal or inference worked it out; otherwise no tensor.
    Tensor value(const Operand& operand) const;
    std::optional<Ints> integers(const Operand& operand) const;

    /// As the constructor takes them.
    const std::vector<std::optional<Fact>>& inputsByPosition() const { return m_inputs; }
    const std::vector<int>& dataInputs() const { return m_dataInputs; }

private:
    std::vector<std::optional<Fact>> m_inputs;
    std::vector<int> m_dataInputs;
    std::vector<std::optional<Fact>> m_outputs;
};

}  // namespace graphstep
