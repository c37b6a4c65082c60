// What can be proved about the values of Dims: bounds, comparisons, and the minima and maxima that those decide.
#include "core/ir/dim/algebra.h"

#include <algorithm>

namespace graphstep {
namespace algebra {
namespace {

/// No size comes near this, so a number past it (an exporter's "to the end") outweighs the symbols beside it.
constexpr Wide beyondAnySize = Wide(1) << 60;

Wide saturatedProduct(Wide a, Wide b) {
    if (a == 0 || b == 0) return 0;
    Wide product = 0;
    if (__builtin_mul_overflow(a, b, &product)) return (a < 0) == (b < 0) ? unbounded : -unbounded;
    return std::clamp(product, -unbounded, unbounded);
}

/// Takes the terms one by one, so it misses that `h - h // 2` is positive.
Wide termwiseLowest(const Dim& dim) {
    Wide lowest = DimAlgebra::offset(dim);
    for (const Term& term : termsOf(dim)) {
        Interval range{term.coefficient, term.coefficient};
        for (const AtomRef& atom : term.factors) {
            const auto [low, high] = std::minmax(
                {saturatedProduct(range.low, atom->range.low), saturatedProduct(range.low, atom->range.high),
                 saturatedProduct(range.high, atom->range.low), saturatedProduct(range.high, atom->range.high)});
            range = {low, high};
        }
        if (range.low == -unbounded) return -unbounded;
        // Cutting a lower bound down keeps it true, and keeps the sum in range.
        lowest = std::clamp(lowest + range.low, -unbounded, unbounded / 2);
        if (lowest == -unbounded) break;
    }
    return lowest;
}

/// Whether the terms cannot work against each other, so that termwiseLowest has nothing to miss.
bool hasIndependentTerms(const Dim& dim) {
    const auto terms = termsOf(dim);
    const auto isPlainSymbol = [](const Term& term) { return soleFactor(term, Atom::Kind::Symbol) != nullptr; };
    const auto growsWithItsFactors = [&](const Term& term) {
        return (term.coefficient > 0) == (terms.front().coefficient > 0) &&
               std::ranges::all_of(term.factors, [](const AtomRef& atom) { return atom->range.low >= 0; });
    };
    return terms.size() < 2 || std::ranges::all_of(terms, isPlainSymbol) ||
           std::ranges::all_of(terms, growsWithItsFactors);
}

/// Finds a lower bound by replacing one atom after another with something that bounds it, outermost first.
class BoundSearch {
public:
    Wide lowest(const Dim& dim) {
        if (!dim.known()) return -unbounded;
        Wide best = termwiseLowest(dim);
        if (hasIndependentTerms(dim) || m_stepsLeft <= 0) return best;
        --m_stepsLeft;

        const Atom& atom = outermostAtom(dim);
        const Separated parts = separate(dim, atom);
        const int slope = signOf(parts.multiplier);
        if (atom.kind == Atom::Kind::Quotient) best = std::max(best, throughQuotient(atom, parts, slope));
        if (atom.kind == Atom::Kind::Minimum || atom.kind == Atom::Kind::Maximum)
            best = std::max(best, throughCandidates(atom, parts, slope));
        if (slope == 0) return best;
        const Dim extreme = DimAlgebra::withOffset(0, slope > 0 ? atom.range.low : atom.range.high);
        return std::max(best, lowestAt(parts, extreme));
    }

private:
    static const Atom& outermostAtom(const Dim& dim) {
        const Atom* outermost = termsOf(dim).front().factors.front().get();
        for (const Term& term : termsOf(dim))
            for (const AtomRef& atom : term.factors)
                if (atom->digest.size > outermost->digest.size) outermost = atom.get();
        return *outermost;
    }

    /// 1 if it is never negative, -1 if it is never positive, else 0.
    int signOf(const Dim& dim) { return lowest(dim) >= 0 ? 1 : lowest(-dim) >= 0 ? -1 : 0; }

    Wide lowestAt(const Separated& parts, const Dim& value) {
        return lowest(plainSum(parts.multiplier * value, parts.rest));
    }

    /// For a positive d, d * (n // d) lies in [n - d + 1, n].
    Wide throughQuotient(const Atom& atom, const Separated& parts, int slope) {
        const Dim& dividend = atom.operands[0];
        const Dim& divisor = atom.operands[1];
        if (slope == 0 || lowest(divisor) < 1) return -unbounded;
        const Dim multiple = slope > 0 ? plainSum(dividend, divisor, -1) + 1 : dividend;
        if (const auto perMultiple = exactQuotient(parts.multiplier, divisor))
            return lowestAt({*perMultiple, parts.rest}, multiple);
        const Wide scaled = lowestAt({parts.multiplier, parts.rest * divisor}, multiple);
        if (scaled == -unbounded) return scaled;
        if (const auto number = divisor.constant()) return -flooredQuotient(-scaled, *number);
        return std::min<Wide>(scaled, 1);
    }

    /// An extremum is one of its candidates; and where it pulls the sum up, any of them gives a bound.
    Wide throughCandidates(const Atom& atom, const Separated& parts, int slope) {
        const bool anyBounds = slope == (atom.kind == Atom::Kind::Maximum ? 1 : -1);
        Wide bound = anyBounds ? -unbounded : unbounded;
        for (const Dim& candidate : atom.operands) {
            const Wide found = lowestAt(parts, candidate);
            bound = anyBounds ? std::max(bound, found) : std::min(bound, found);
        }
        return bound;
    }

    int m_stepsLeft = 48;
};

Wide shiftedBound(Wide bound, Wide by) {
    return bound == unbounded || bound == -unbounded ? bound : std::clamp(bound + by, -unbounded, unbounded);
}

/// b - a, with the constant term apart, where it cannot overflow.
struct DimDifference {
    Dim varying;
    Wide offset = 0;

    DimDifference(const Dim& a, const Dim& b)
        : varying(plainSum(DimAlgebra::withOffset(b, 0), DimAlgebra::withOffset(a, 0), -1)),
          offset(Wide(DimAlgebra::offset(b)) - DimAlgebra::offset(a)) {}

    Interval range() const {
        Interval range = rangeOf(varying);
        if (const auto* expression = DimAlgebra::expression(varying); expression && !expression->digest.hasHugeNumber)
            range = {std::max(range.low, -beyondAnySize), std::min(range.high, beyondAnySize)};
        return {shiftedBound(range.low, offset), shiftedBound(range.high, offset)};
    }
};

/// Takes `x + min(a, b)` apart into x + a and x + b, and `x - max(a, b)` likewise.
void appendCandidates(const Dim& dim, Atom::Kind kind, std::vector<Dim>& candidates) {
    const Atom::Kind opposite = kind == Atom::Kind::Minimum ? Atom::Kind::Maximum : Atom::Kind::Minimum;
    const auto nested = [&](const Term& term) { return soleFactor(term, term.coefficient > 0 ? kind : opposite); };
    if (std::ranges::count_if(termsOf(dim), nested) != 1) {
        candidates.push_back(dim);
        return;
    }
    const Term& term = *std::ranges::find_if(termsOf(dim), nested);
    const Dim rest = plainSum(dim, dimOf(term), -1);
    for (const Dim& operand : nested(term)->operands) candidates.push_back(rest + operand * term.coefficient);
}

Dim extremum(Atom::Kind kind, const Dim& a, const Dim& b) {
    if (!a.known() || !b.known()) return {};
    const bool isMinimum = kind == Atom::Kind::Minimum;
    const auto wins = [&](const Dim& x, const Dim& y) { return (isMinimum ? isAtMost(x, y) : isAtMost(y, x)) == true; };
    if (wins(a, b)) return a;
    if (wins(b, a)) return b;

    std::vector<Dim> kept;
    std::vector<Dim> added;
    appendCandidates(a, kind, kept);
    appendCandidates(b, kind, added);
    for (const Dim& candidate : added) {
        if (std::ranges::any_of(kept, [&](const Dim& other) { return wins(other, candidate); })) continue;
        std::erase_if(kept, [&](const Dim& other) { return wins(candidate, other); });
        kept.push_back(candidate);
    }
    if (kept.size() == 1) return kept.front();
    std::sort(kept.begin(), kept.end(), [](const Dim& x, const Dim& y) { return order(x, y) < 0; });
    Interval range = rangeOf(kept.front());
    for (const Dim& candidate : std::span(kept).subspan(1)) {
        const Interval other = rangeOf(candidate);
        range = isMinimum ? Interval{std::min(range.low, other.low), std::min(range.high, other.high)}
                          : Interval{std::max(range.low, other.low), std::max(range.high, other.high)};
    }
    return dimOf(kind, std::move(kept), range);
}

}  // namespace

Interval rangeOf(const Dim& dim) {
    if (const auto number = dim.constant()) return {*number, *number};
    return {BoundSearch().lowest(dim), -BoundSearch().lowest(-dim)};
}

}  // namespace algebra

using namespace algebra;

std::optional<std::int64_t> Dim::lowerBound() const {
    return DimAlgebra::withOffset(0, BoundSearch().lowest(*this)).constant();
}

std::optional<std::int64_t> Dim::upperBound() const {
    if (!m_expression) return constant();
    // Nearly every size is a product that just grows, which is not worth a search.
    const Term& first = m_expression->terms.front();
    if (m_expression->terms.size() == 1 && first.coefficient > 0 && first.factors.front()->range.high == unbounded)
        return std::nullopt;
    return DimAlgebra::withOffset(0, -BoundSearch().lowest(-*this)).constant();
}

Dim min(const Dim& a, const Dim& b) {
    return extremum(Atom::Kind::Minimum, a, b);
}

Dim max(const Dim& a, const Dim& b) {
    return extremum(Atom::Kind::Maximum, a, b);
}

Comparison compare(const Dim& a, const Dim& b) {
    if (!a.known() || !b.known()) return Comparison::Undecided;
    if (a == b) return Comparison::Equal;
    if (DimAlgebra::expression(a) == DimAlgebra::expression(b)) return Comparison::Different;
    const DimDifference difference(a, b);
    const Interval range = difference.range();
    if (range.low == 0 && range.high == 0) return Comparison::Equal;
    if (range.low > 0 || range.high < 0) return Comparison::Different;
    const std::int64_t step = commonCoefficient(difference.varying);
    return step != 0 && difference.offset % step != 0 ? Comparison::Different : Comparison::Undecided;
}

std::optional<bool> isAtMost(const Dim& a, const Dim& b) {
    if (!a.known() || !b.known()) return std::nullopt;
    if (DimAlgebra::expression(a) == DimAlgebra::expression(b)) return DimAlgebra::offset(a) <= DimAlgebra::offset(b);
    const Interval range = DimDifference(a, b).range();
    if (range.low >= 0) return true;
    if (range.high < 0) return false;
    return std::nullopt;
}

}  // namespace graphstep
