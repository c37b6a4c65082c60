#pragma once

// Arithmetic on the symbolic elements of small tensors. Each function answers "unknown" rather than anything that
// wrapping or rounding in the real type could make false.

#include "core/kernels/binary.h"
#include "core/kernels/unary.h"
#include "core/ops/inference.h"

namespace graphstep {

/// Whether elements of this type are followed as sizes: booleans, and the integers that sizes fit in.
constexpr bool holdsSizes(DType type) {
    return type == DType::Bool || type == DType::Int32 || type == DType::Int64;
}

Size appliedToSize(kernels::UnaryFunction function, const Size& value);
Size appliedToSizes(kernels::BinaryFunction function, const Size& a, const Size& b);

/// A float is followed as a fraction. If the denominator is a power of two, the float is that fraction exactly.
/// Otherwise it came from one division, and is still on the same side of every integer as the fraction.
class FloatArithmetic {
public:
    /// Assumptions go to `facts`.
    FloatArithmetic(Inference& facts, DType type) : m_facts(facts), m_type(type) {}

    /// The value as this type holds it.
    Element fitted(Element value) const;
    Element applied(kernels::UnaryFunction function, const Element& value) const;
    Element applied(kernels::BinaryFunction function, const Element& a, const Element& b) const;

private:
    Inference& m_facts;
    DType m_type;
};

/// For each element of an array of `extents`, the position of the operand's element that is broadcast to it.
std::vector<std::size_t> broadcastPositions(const Extents& operand, const Extents& extents);

}  // namespace graphstep
