#include "core/ops/size.h"

namespace graphstep {
namespace {

/// Adding a literal 0 or multiplying by a literal 1 would only clutter the formula shown.
bool isLiteral(const Size& size, std::int64_t number) {
    return size.constant() == number && size.formula()->kind == Formula::Kind::Literal;
}

}  // namespace

FormulaPtr Size::formula() const {
    return m_formula ? m_formula : std::make_shared<const Formula>(Formula{.value = m_dim});
}

Size Size::withValue(Dim value) const {
    Formula changed = *formula();
    changed.value = std::move(value);
    Size result(std::make_shared<const Formula>(std::move(changed)));
    result.m_operations = m_operations;
    return result;
}

Size Size::combined(Formula::Kind kind, const Size& a, const Size& b, Dim value) {
    // Formulas are walked by recursion, and a part that is used twice is walked twice. So a rule that piles up
    // operations loses the tail of its account.
    constexpr int deepestFormula = 200;
    constexpr int mostOperations = 4096;
    FormulaPtr left = a.formula();
    FormulaPtr right = b.formula();
    const int depth = 1 + std::max(left->depth, right->depth);
    const int operations = 1 + a.m_operations + b.m_operations;
    if (depth > deepestFormula || operations > mostOperations) return value;
    Size result(
        std::make_shared<const Formula>(Formula{kind, std::move(value), {}, std::move(left), std::move(right), depth}));
    result.m_operations = operations;
    return result;
}

Size operator+(const Size& a, const Size& b) {
    if (isLiteral(a, 0)) return b;
    return isLiteral(b, 0) ? a : Size::combined(Formula::Kind::Add, a, b, a.dim() + b.dim());
}

Size operator-(const Size& a, const Size& b) {
    return isLiteral(b, 0) ? a : Size::combined(Formula::Kind::Subtract, a, b, a.dim() - b.dim());
}

Size operator*(const Size& a, const Size& b) {
    if (isLiteral(a, 1)) return b;
    return isLiteral(b, 1) ? a : Size::combined(Formula::Kind::Multiply, a, b, a.dim() * b.dim());
}

Size floorDiv(const Size& a, const Size& b) {
    return isLiteral(b, 1) ? a : Size::combined(Formula::Kind::FloorDiv, a, b, floorDiv(a.dim(), b.dim()));
}

Size ceilDiv(const Size& a, const Size& b) {
    return isLiteral(b, 1) ? a : Size::combined(Formula::Kind::CeilDiv, a, b, ceilDiv(a.dim(), b.dim()));
}

Size floorMod(const Size& a, const Size& b) {
    return Size::combined(Formula::Kind::Mod, a, b, floorMod(a.dim(), b.dim()));
}

Size min(const Size& a, const Size& b) {
    return Size::combined(Formula::Kind::Min, a, b, min(a.dim(), b.dim()));
}

Size max(const Size& a, const Size& b) {
    return Size::combined(Formula::Kind::Max, a, b, max(a.dim(), b.dim()));
}

Size sum(std::span<const Size> sizes) {
    if (sizes.size() < 2) return sizes.empty() ? Size(0) : sizes.front();
    if (sizes.size() > 16) return sum(sizes.first(sizes.size() / 2)) + sum(sizes.subspan(sizes.size() / 2));
    return sum(sizes.first(sizes.size() - 1)) + sizes.back();
}

Size product(std::span<const Size> sizes) {
    Size result = 1;
    for (const Size& size : sizes) result = result * size;
    return result;
}

}  // namespace graphstep
