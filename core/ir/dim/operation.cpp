#include "core/ir/dim/operation.h"

#include "core/ir/dim/algebra.h"

namespace graphstep {
namespace {

std::optional<DimOperation> operationOfAtom(const algebra::Atom& atom) {
    using enum DimOperation::Kind;
    if (atom.kind == algebra::Atom::Kind::Symbol) return std::nullopt;
    if (atom.kind == algebra::Atom::Kind::Quotient)
        return DimOperation{FloorDivide, atom.operands[0], atom.operands[1]};
    const bool isMin = atom.kind == algebra::Atom::Kind::Minimum;
    Dim others = atom.operands[1];
    for (const Dim& operand : std::span(atom.operands).subspan(2))
        others = isMin ? min(others, operand) : max(others, operand);
    return DimOperation{isMin ? Min : Max, atom.operands[0], others};
}

}  // namespace

std::optional<DimOperation> outermostOperation(const Dim& dim) {
    using enum DimOperation::Kind;
    if (!dim.known() || dim.constant()) return std::nullopt;
    const std::span<const algebra::Term> terms = algebra::termsOf(dim);
    if (const std::int64_t offset = DimAlgebra::offset(dim); offset != 0) {
        const Dim rest = DimAlgebra::withOffset(dim, 0);
        return terms.front().coefficient < 0 ? DimOperation{Subtract, offset, -rest} : DimOperation{Add, rest, offset};
    }
    algebra::Term last = terms.back();
    if (terms.size() > 1) {
        const Dim others = DimAlgebra::sumOf({terms.begin(), terms.end() - 1});
        const Dim term = algebra::dimOf(last);
        if (terms.front().coefficient < 0 && last.coefficient > 0) return DimOperation{Subtract, term, -others};
        return last.coefficient < 0 ? DimOperation{Subtract, others, -term} : DimOperation{Add, others, term};
    }
    if (const std::int64_t coefficient = std::exchange(last.coefficient, 1); coefficient != 1)
        return DimOperation{Multiply, algebra::dimOf(last), coefficient};
    if (last.factors.size() == 1) return operationOfAtom(*last.factors.front());
    const algebra::Term factor{1, {last.factors.back()}};
    last.factors.pop_back();
    return DimOperation{Multiply, algebra::dimOf(last), algebra::dimOf(factor)};
}

}  // namespace graphstep
