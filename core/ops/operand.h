#pragma once

#include "core/ir/tensor.h"

namespace graphstep {

/// A parameter that one dialect spells as an attribute and another as an input, which may even be computed: a target
/// shape, axes, pads, a bound. A family reads it through its context and never learns which.
class Operand {
public:
    /// Absent.
    Operand() = default;
    explicit Operand(Tensor literal) : m_literal(std::move(literal)) {}
    explicit Operand(const Ints& literal) : m_literal(Tensor::list(literal)) {}
    /// Fed by the node's input at `position`; `constant` is its value if that is a small constant.
    static Operand fromInput(int position, Tensor constant = {});

    bool present() const { return m_literal || m_input >= 0; }
    /// The value, if it can be told without inference.
    const Tensor& literal() const { return m_literal; }
    /// A position among the node's inputs, or -1.
    int input() const { return m_input; }

    /// Literals compare by their numbers, wherever they live and whatever their type.
    bool operator==(const Operand& other) const;

private:
    Tensor m_literal;
    int m_input = -1;
};

}  // namespace graphstep
