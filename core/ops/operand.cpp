#include "core/ops/operand.h"

namespace graphstep {

Operand Operand::fromInput(int position, Tensor constant) {
    Operand result(std::move(constant));
    result.m_input = position;
    return result;
}

bool Operand::operator==(const Operand& other) const {
    if (!m_literal || !other.m_literal) return !m_literal && !other.m_literal && m_input == other.m_input;
    if (m_literal == other.m_literal) return true;
    if (isInteger(m_literal.dtype()) && isInteger(other.m_literal.dtype()))
        return m_literal.integers() == other.m_literal.integers();
    const auto numeric = [](const Tensor& tensor) { return isInteger(tensor.dtype()) || isFloat(tensor.dtype()); };
    return numeric(m_literal) && numeric(other.m_literal) && m_literal.reals() == other.m_literal.reals();
}

}  // namespace graphstep
