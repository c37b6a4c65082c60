// The canonical form of a Dim, and the ring operations that keep it.
#include "core/ir/dim/algebra.h"

#include <algorithm>
#include <limits>
#include <numeric>

namespace graphstep {
namespace algebra {
namespace {

/// In nodes of the written-out tree, so it also bounds every walk over an expression.
constexpr int expressionSizeLimit = 1024;
constexpr std::int64_t hugeNumber = std::int64_t{1} << 32;

/// Leaves out the least int64, so that every number inside an expression can be negated.
bool isNegatable(Wide value) {
    return value > std::numeric_limits<std::int64_t>::min() && value <= std::numeric_limits<std::int64_t>::max();
}

Dim numberOrUnknown(Wide value) {
    return value == static_cast<std::int64_t>(value) ? Dim(static_cast<std::int64_t>(value)) : Dim();
}

void absorb(Digest& whole, const Digest& part) {
    whole.hash = (whole.hash ^ (whole.hash >> 29) ^ part.hash) * 0x9E3779B97F4A7C15ULL + 1;
    whole.size += part.size;
    whole.hasHugeNumber |= part.hasHugeNumber;
}

Digest digestOfNumber(std::int64_t number) {
    return {static_cast<std::uint64_t>(number), 1, number >= hugeNumber || number <= -hugeNumber};
}

std::strong_ordering orderOfFactors(const Term& a, const Term& b) {
    if (a.factors.size() != b.factors.size()) return b.factors.size() <=> a.factors.size();
    for (std::size_t i = 0; i < a.factors.size(); ++i)
        if (const auto result = order(*a.factors[i], *b.factors[i]); result != 0) return result;
    return std::strong_ordering::equal;
}

void collectSymbols(const Dim& dim, std::vector<std::string>& names) {
    for (const Term& term : termsOf(dim))
        for (const AtomRef& atom : term.factors) {
            if (atom->kind == Atom::Kind::Symbol) names.push_back(atom->name);
            for (const Dim& operand : atom->operands) collectSymbols(operand, names);
        }
}

using SymbolValues = std::function<std::optional<Dim>(const std::string&)>;

/// Nothing if the atom stays as it is.
std::optional<Dim> substitutedAtom(const Atom& atom, const SymbolValues& valueOf) {
    if (atom.kind == Atom::Kind::Symbol) return valueOf(atom.name);
    std::vector<Dim> operands;
    operands.reserve(atom.operands.size());
    for (const Dim& operand : atom.operands) operands.push_back(operand.substituted(valueOf));
    if (operands == atom.operands) return std::nullopt;
    if (atom.kind == Atom::Kind::Quotient) return floorDiv(operands[0], operands[1]);
    Dim result = operands[0];
    for (const Dim& operand : std::span(operands).subspan(1))
        result = atom.kind == Atom::Kind::Minimum ? min(result, operand) : max(result, operand);
    return result;
}

}  // namespace

std::strong_ordering order(const Atom& a, const Atom& b) {
    if (&a == &b) return std::strong_ordering::equal;
    if (a.kind != b.kind) return a.kind <=> b.kind;
    if (a.kind == Atom::Kind::Symbol) return a.name <=> b.name;
    for (std::size_t i = 0; i < std::min(a.operands.size(), b.operands.size()); ++i)
        if (const auto result = order(a.operands[i], b.operands[i]); result != 0) return result;
    return a.operands.size() <=> b.operands.size();
}

std::strong_ordering order(const Dim& a, const Dim& b) {
    if (DimAlgebra::expression(a) != DimAlgebra::expression(b)) {
        const auto left = termsOf(a);
        const auto right = termsOf(b);
        for (std::size_t i = 0; i < std::min(left.size(), right.size()); ++i) {
            if (const auto result = orderOfFactors(left[i], right[i]); result != 0) return result;
            if (left[i].coefficient != right[i].coefficient) return left[i].coefficient <=> right[i].coefficient;
        }
        if (left.size() != right.size()) return right.size() <=> left.size();
    }
    return DimAlgebra::offset(a) <=> DimAlgebra::offset(b);
}

std::span<const Term> termsOf(const Dim& dim) {
    const Dim::Expression* expression = DimAlgebra::expression(dim);
    return expression ? std::span<const Term>(expression->terms) : std::span<const Term>();
}

std::vector<Term> allTermsOf(const Dim& dim) {
    std::vector<Term> terms(termsOf(dim).begin(), termsOf(dim).end());
    if (DimAlgebra::offset(dim) != 0) terms.push_back({DimAlgebra::offset(dim), {}});
    return terms;
}

Dim dimOf(Term term) {
    std::vector<Term> terms;
    terms.push_back(std::move(term));
    return DimAlgebra::sumOf(std::move(terms));
}

Dim dimOf(Atom::Kind kind, std::vector<Dim> operands, Interval range) {
    Digest digest{static_cast<std::uint64_t>(kind)};
    for (const Dim& operand : operands) {
        if (!operand.known() || !isNegatable(DimAlgebra::offset(operand))) return {};
        absorb(digest, digestOfNumber(DimAlgebra::offset(operand)));
        if (const Dim::Expression* expression = DimAlgebra::expression(operand)) absorb(digest, expression->digest);
    }
    if (range.low == range.high) return numberOrUnknown(range.low);
    return dimOf({1, {std::make_shared<const Atom>(Atom{kind, {}, std::move(operands), range, digest})}});
}

const Atom* soleFactor(const Term& term, Atom::Kind kind) {
    return term.factors.size() == 1 && term.factors[0]->kind == kind ? term.factors[0].get() : nullptr;
}

std::int64_t commonCoefficient(const Dim& dim) {
    std::int64_t common = 0;
    for (const Term& term : termsOf(dim)) common = std::gcd(common, term.coefficient);
    return common;
}

Dim plainSum(const Dim& a, const Dim& b, std::int64_t scale) {
    if (!a.known() || !b.known()) return {};
    const Wide offset = DimAlgebra::offset(a) + Wide(scale) * DimAlgebra::offset(b);
    if (!DimAlgebra::expression(b)) return DimAlgebra::withOffset(a, offset);
    if (!DimAlgebra::expression(a) && scale == 1) return DimAlgebra::withOffset(b, offset);
    std::vector<Term> terms;
    terms.reserve(termsOf(a).size() + termsOf(b).size());
    terms.assign(termsOf(a).begin(), termsOf(a).end());
    for (const Term& term : termsOf(b)) {
        terms.push_back(term);
        if (__builtin_mul_overflow(term.coefficient, scale, &terms.back().coefficient)) return {};
    }
    return DimAlgebra::sumOf(std::move(terms), offset);
}

Separated separate(const Dim& dim, const Atom& atom) {
    std::vector<Term> with;
    std::vector<Term> without;
    for (Term term : termsOf(dim)) {
        const auto found = std::ranges::find_if(term.factors, [&](const AtomRef& f) { return order(*f, atom) == 0; });
        const bool hasAtom = found != term.factors.end();
        if (hasAtom) term.factors.erase(found);
        (hasAtom ? with : without).push_back(std::move(term));
    }
    return {DimAlgebra::sumOf(std::move(with)), DimAlgebra::sumOf(std::move(without), DimAlgebra::offset(dim))};
}

}  // namespace algebra

using namespace algebra;

Dim DimAlgebra::withOffset(Dim dim, Wide offset) {
    if (!dim.m_expression) return numberOrUnknown(offset);
    if (!isNegatable(offset)) return {};
    dim.m_constant = static_cast<std::int64_t>(offset);
    return dim;
}

Dim DimAlgebra::sumOf(std::vector<Term> terms, Wide offset) {
    std::sort(terms.begin(), terms.end(), [](const Term& a, const Term& b) { return orderOfFactors(a, b) < 0; });
    Digest digest;
    std::size_t kept = 0;
    for (std::size_t first = 0, next = 0; first < terms.size(); first = next) {
        Wide coefficient = terms[first].coefficient;
        for (next = first + 1; next < terms.size() && orderOfFactors(terms[first], terms[next]) == 0; ++next)
            coefficient += terms[next].coefficient;
        if (terms[first].factors.empty()) {
            offset += coefficient;
        } else if (coefficient != 0) {
            if (!isNegatable(coefficient)) return {};
            Term& term = terms[kept++];
            term.factors.swap(terms[first].factors);
            term.coefficient = static_cast<std::int64_t>(coefficient);
            absorb(digest, digestOfNumber(term.coefficient));
            for (const AtomRef& atom : term.factors) absorb(digest, atom->digest);
            if (digest.size > expressionSizeLimit) return {};
        }
    }
    terms.resize(kept);
    Dim result = 0;
    if (kept > 0)
        result.m_expression = std::make_shared<const Dim::Expression>(Dim::Expression{std::move(terms), digest});
    return withOffset(std::move(result), offset);
}

Dim Dim::symbol(std::string_view name, std::int64_t least) {
    const Digest digest{std::hash<std::string_view>()(name)};
    Atom atom{Atom::Kind::Symbol, std::string(name), {}, {least, unbounded}, digest};
    return dimOf({1, {std::make_shared<const Atom>(std::move(atom))}});
}

std::optional<std::string> Dim::symbolName() const {
    const auto terms = termsOf(*this);
    if (m_constant != 0 || terms.size() != 1 || terms[0].coefficient != 1) return std::nullopt;
    const Atom* atom = soleFactor(terms[0], Atom::Kind::Symbol);
    return atom ? std::optional(atom->name) : std::nullopt;
}

std::vector<std::string> Dim::symbols() const {
    std::vector<std::string> names;
    collectSymbols(*this, names);
    std::sort(names.begin(), names.end());
    names.erase(std::unique(names.begin(), names.end()), names.end());
    return names;
}

Dim Dim::substituted(const SymbolValues& valueOf) const {
    Dim result = *this;
    for (const Term& term : termsOf(*this)) {
        std::optional<Dim> replaced;
        Term unchanged{term.coefficient, {}};
        for (const AtomRef& atom : term.factors) {
            if (const auto value = substitutedAtom(*atom, valueOf))
                replaced = replaced ? *replaced * *value : *value;
            else
                unchanged.factors.push_back(atom);
        }
        if (replaced) result = plainSum(plainSum(result, dimOf(term), -1), *replaced * dimOf(std::move(unchanged)));
    }
    return result.m_expression == m_expression ? result : withHalvesJoined(result);
}

bool Dim::operator==(const Dim& other) const {
    if (m_known != other.m_known || m_constant != other.m_constant) return false;
    if (m_expression == other.m_expression) return true;
    return m_expression && other.m_expression && m_expression->digest.hash == other.m_expression->digest.hash &&
           order(*this, other) == 0;
}

Dim operator+(const Dim& a, const Dim& b) {
    const Dim sum = plainSum(a, b);
    return DimAlgebra::expression(a) && DimAlgebra::expression(b) ? withHalvesJoined(sum) : sum;
}

Dim operator-(const Dim& a, const Dim& b) {
    const Dim difference = plainSum(a, b, -1);
    return DimAlgebra::expression(a) && DimAlgebra::expression(b) ? withHalvesJoined(difference) : difference;
}

Dim operator-(const Dim& a) {
    return plainSum(0, a, -1);
}

Dim operator*(const Dim& a, const Dim& b) {
    if (!a.known() || !b.known()) return {};
    if (const auto scale = a.constant()) return plainSum(0, b, *scale);
    if (const auto scale = b.constant()) return plainSum(0, a, *scale);
    const std::vector<Term> left = allTermsOf(a);
    const std::vector<Term> right = allTermsOf(b);
    if (left.size() * right.size() > expressionSizeLimit) return {};
    std::vector<Term> terms;
    terms.reserve(left.size() * right.size());
    for (const Term& x : left)
        for (const Term& y : right) {
            Term& product = terms.emplace_back();
            if (__builtin_mul_overflow(x.coefficient, y.coefficient, &product.coefficient)) return {};
            product.factors.resize(x.factors.size() + y.factors.size());
            std::merge(x.factors.begin(), x.factors.end(), y.factors.begin(), y.factors.end(), product.factors.begin(),
                       [](const AtomRef& p, const AtomRef& q) { return order(*p, *q) < 0; });
        }
    return DimAlgebra::sumOf(std::move(terms));
}

}  // namespace graphstep
