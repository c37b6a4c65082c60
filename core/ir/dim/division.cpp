// Floor division of Dims, and the exact division and factoring that let common factors cancel.
#include "core/ir/dim/algebra.h"

#include <algorithm>
#include <numeric>

namespace graphstep {
namespace algebra {
namespace {

/// A long division that has not ended after this many steps is taken not to come out even.
constexpr int longDivisionSteps = 256;

std::optional<Term> termQuotient(Term dividend, const Term& divisor) {
    if (Wide(dividend.coefficient) % divisor.coefficient != 0) return std::nullopt;
    const Wide coefficient = Wide(dividend.coefficient) / divisor.coefficient;
    dividend.coefficient = static_cast<std::int64_t>(coefficient);
    if (dividend.coefficient != coefficient) return std::nullopt;
    for (const AtomRef& atom : divisor.factors) {
        const auto found =
            std::ranges::find_if(dividend.factors, [&](const AtomRef& factor) { return order(*factor, *atom) == 0; });
        if (found == dividend.factors.end()) return std::nullopt;
        dividend.factors.erase(found);
    }
    return dividend;
}

Term leadingTerm(const Dim& dim) {
    return termsOf(dim).empty() ? Term{DimAlgebra::offset(dim), {}} : termsOf(dim).front();
}

/// The greatest term that divides all terms of a dim that is no number, with the sign of its leading term.
Term commonTerm(const Dim& dim) {
    Term common{std::gcd(commonCoefficient(dim), DimAlgebra::offset(dim)), {}};
    if (termsOf(dim).front().coefficient < 0) common.coefficient = -common.coefficient;
    if (DimAlgebra::offset(dim) != 0) return common;
    for (const AtomRef& atom : termsOf(dim).front().factors) {
        common.factors.push_back(atom);
        if (!std::ranges::all_of(termsOf(dim), [&](const Term& t) { return termQuotient(t, common).has_value(); }))
            common.factors.pop_back();
    }
    return common;
}

Dim withoutCommonTerm(const Dim& dim) {
    return exactQuotient(dim, dimOf(commonTerm(dim))).value_or(dim);
}

/// Splits a sum that has no common term. If it is a product of sums over different atoms, then what multiplies an
/// atom of one of them is the product of the others.
void appendSumFactors(const Dim& sum, std::vector<Dim>& factors) {
    for (const AtomRef& atom : termsOf(sum).front().factors) {
        const Dim multiplier = separate(sum, *atom).multiplier;
        if (termsOf(multiplier).empty()) continue;
        const Dim candidate = withoutCommonTerm(multiplier);
        if (termsOf(candidate).empty()) continue;
        if (const auto other = exactQuotient(sum, candidate); other && !termsOf(*other).empty()) {
            appendSumFactors(*other, factors);
            appendSumFactors(candidate, factors);
            return;
        }
    }
    factors.push_back(sum);
}

/// The divisor is positive.
Interval rangeOfQuotient(const Interval& dividend, const Interval& divisor) {
    Interval range;
    if (dividend.low > -unbounded)
        range.low = flooredQuotient(dividend.low, dividend.low < 0 ? divisor.low : divisor.high);
    if (dividend.high < unbounded)
        range.high = flooredQuotient(dividend.high, dividend.high < 0 ? divisor.high : divisor.low);
    return range;
}

/// A term ±(x // n) for a number n, if the sum has exactly one.
const Term* onlyInnerQuotient(const Dim& sum) {
    const Term* found = nullptr;
    for (const Term& term : termsOf(sum)) {
        const Atom* quotient = soleFactor(term, Atom::Kind::Quotient);
        if (!quotient || !quotient->operands[1].constant() || std::abs(term.coefficient) != 1) continue;
        if (found) return nullptr;
        found = &term;
    }
    return found;
}

/// (rest + x // n) // divisor is (n * rest + x) // (n * divisor), and -(x // n) is (n - 1 - x) // n.
Dim mergedQuotient(const Dim& dividend, const Term& inner, std::int64_t divisor) {
    const Dim& x = inner.factors[0]->operands[0];
    const Dim& n = inner.factors[0]->operands[1];
    const Dim rest = plainSum(dividend, dimOf(inner), -1);
    return floorDiv(plainSum(n * rest, inner.coefficient > 0 ? x : n - 1 - x), n * divisor);
}

/// The canonical quotient has a positive leading term, a constant term in [0, divisor), no term that the divisor
/// divides and no factor in common with it.
Dim quotientByNumber(const Dim& dividend, std::int64_t divisor) {
    std::vector<Term> wholeTerms;
    std::vector<Term> otherTerms;
    for (const Term& term : termsOf(dividend)) {
        if (term.coefficient % divisor == 0)
            wholeTerms.push_back({term.coefficient / divisor, term.factors});
        else
            otherTerms.push_back(term);
    }
    const Wide wholeOffset = flooredQuotient(DimAlgebra::offset(dividend), divisor);
    Dim whole = DimAlgebra::sumOf(std::move(wholeTerms), wholeOffset);
    if (otherTerms.empty()) return whole;

    std::int64_t common = divisor;
    for (const Term& term : otherTerms) common = std::gcd(common, term.coefficient);
    for (Term& term : otherTerms) term.coefficient /= common;
    const Wide offset = (DimAlgebra::offset(dividend) - wholeOffset * divisor) / common;
    const Dim rest = DimAlgebra::sumOf(std::move(otherTerms), offset);
    divisor /= common;

    if (termsOf(rest).front().coefficient < 0) return plainSum(whole, floorDiv(divisor - 1 - rest, divisor), -1);
    const Interval range = rangeOfQuotient(rangeOf(rest), {divisor, divisor});
    if (const Term* inner = onlyInnerQuotient(rest); inner && range.low != range.high)
        if (const Dim merged = mergedQuotient(rest, *inner, divisor); merged.known()) return plainSum(whole, merged);
    return plainSum(whole, dimOf(Atom::Kind::Quotient, {rest, divisor}, range));
}

/// Nothing more cancels.
Dim quotientByExpression(const Dim& dividend, const Dim& divisor) {
    const Interval divisorRange = rangeOf(divisor);
    if (divisorRange.low < 0 || divisorRange.high < 1) return dimOf(Atom::Kind::Quotient, {dividend, divisor}, {});
    // Try the quotient of the leading terms, and the number below it: (2 * n + 1) // (n + 1) is 1.
    const auto leading = termQuotient(leadingTerm(dividend), leadingTerm(divisor));
    const Dim estimate = leading ? dimOf(*leading) : Dim(0);
    for (const Dim& quotient : {estimate, estimate - 1}) {
        const Dim remainder = plainSum(dividend, quotient * divisor, -1);
        if (isAtMost(0, remainder) == true && isAtMost(divisor, remainder) == false) return quotient;
    }
    // Where the divisor is 0 the quotient has no value to bound.
    const Interval positive{std::max<Wide>(divisorRange.low, 1), divisorRange.high};
    return dimOf(Atom::Kind::Quotient, {dividend, divisor}, rangeOfQuotient(rangeOf(dividend), positive));
}

}  // namespace

Wide flooredQuotient(Wide dividend, Wide divisor) {
    const bool roundedUp = dividend % divisor != 0 && (dividend < 0) != (divisor < 0);
    return dividend / divisor - (roundedUp ? 1 : 0);
}

std::optional<Dim> exactQuotient(const Dim& dividend, const Dim& divisor) {
    if (!divisor.known() || divisor == 0) return std::nullopt;
    const Term leading = leadingTerm(divisor);
    std::vector<Term> quotient;
    Dim remainder = dividend;
    while (remainder != 0) {
        if (!remainder.known() || quotient.size() == longDivisionSteps) return std::nullopt;
        auto next = termQuotient(leadingTerm(remainder), leading);
        if (!next) return std::nullopt;
        remainder = plainSum(remainder, dimOf(*next) * divisor, -1);
        quotient.push_back(std::move(*next));
    }
    Dim result = DimAlgebra::sumOf(std::move(quotient));
    return result.known() ? std::optional(std::move(result)) : std::nullopt;
}

std::vector<Dim> factorsOf(const Dim& dim) {
    if (termsOf(dim).empty()) return {dim};
    const Term common = commonTerm(dim);
    const auto sum = exactQuotient(dim, dimOf(common));
    if (!sum) return {dim};
    std::vector<Dim> factors;
    if (common.coefficient != 1) factors.emplace_back(common.coefficient);
    for (const AtomRef& atom : common.factors) factors.push_back(dimOf({1, {atom}}));
    if (*sum != 1) appendSumFactors(*sum, factors);
    return factors;
}

Dim withHalvesJoined(const Dim& sum) {
    const auto terms = termsOf(sum);
    for (const Term& term : terms) {
        const Atom* half = soleFactor(term, Atom::Kind::Quotient);
        const auto divisor = half ? half->operands[1].constant() : std::nullopt;
        if (!divisor || *divisor % 2 != 0) continue;
        const auto mayCancel = [&](const Term& t) { return &t != &term && t.coefficient % term.coefficient == 0; };
        if (std::ranges::none_of(terms, mayCancel)) continue;
        const Dim whole = floorDiv(half->operands[0], *divisor / 2);
        const Dim sameValue = plainSum(whole, floorDiv(whole + 1, 2), -1);
        const Dim joined = plainSum(plainSum(sum, dimOf(term), -1), sameValue, term.coefficient);
        if (joined.known() && termsOf(joined).size() < terms.size()) return withHalvesJoined(joined);
    }
    return sum;
}

}  // namespace algebra

using namespace algebra;

Dim floorDiv(const Dim& a, const Dim& b) {
    if (!a.known() || !b.known() || b == 0) return {};
    if (const auto divisor = b.constant()) {
        if (const auto dividend = a.constant()) return DimAlgebra::withOffset(0, flooredQuotient(*dividend, *divisor));
        if (*divisor == 1) return a;
        return *divisor < 0 ? floorDiv(-a, -b) : quotientByNumber(a, *divisor);
    }
    if (a == b) return 1;
    if (const auto quotient = exactQuotient(a, b)) return *quotient;
    if (termsOf(b).front().coefficient < 0) return floorDiv(-a, -b);

    Dim dividend = a;
    Dim divisor = 1;
    for (const Dim& factor : factorsOf(b)) {
        Dim cancelled = factor;
        if (const auto number = factor.constant()) {
            const auto offset = static_cast<std::int64_t>(Wide(DimAlgebra::offset(dividend)) % *number);
            cancelled = std::gcd(std::gcd(*number, offset), commonCoefficient(dividend));
        }
        const auto quotient = exactQuotient(dividend, cancelled);
        if (quotient) dividend = *quotient;
        divisor = divisor * (quotient ? floorDiv(factor, cancelled) : factor);
    }
    return termsOf(divisor).empty() ? floorDiv(dividend, divisor) : quotientByExpression(dividend, divisor);
}

Dim floorMod(const Dim& a, const Dim& b) {
    const auto dividend = a.constant();
    const auto divisor = b.constant();
    if (dividend && divisor && *divisor != 0)
        return DimAlgebra::withOffset(0, *dividend - flooredQuotient(*dividend, *divisor) * *divisor);
    return a - b * floorDiv(a, b);
}

Dim ceilDiv(const Dim& a, const Dim& b) {
    if (!b.constant() && b.lowerBound() > 0) {
        const auto quotient = exactQuotient(a, b);
        return quotient ? *quotient : floorDiv(a + b - 1, b);
    }
    return -floorDiv(-a, b);
}

}  // namespace graphstep
