#include "core/ir/dim/periods.h"

#include "core/ir/dim/algebra.h"

#include <numeric>

namespace graphstep {
namespace {

using algebra::Atom;
using algebra::Term;
using algebra::Wide;

constexpr Wide longestPeriod = 1 << 12;
constexpr Wide latestStart = 1 << 18;
/// With these limits, no value within the table can overflow.
constexpr Wide steepestRise = Wide(1) << 36;
constexpr Wide largestOffset = Wide(1) << 48;

Wide magnitudeOf(Wide number) {
    return number < 0 ? -number : number;
}

std::optional<DimPeriod> periodWithinLimits(Wide start, Wide period, Wide rise) {
    if (start > latestStart || period > longestPeriod || magnitudeOf(rise) > steepestRise) return std::nullopt;
    return DimPeriod{static_cast<std::int64_t>(start), static_cast<std::int64_t>(period),
                     static_cast<std::int64_t>(rise)};
}

Wide wideValueAt(const Dim& dim, std::int64_t symbol);

Wide atomValueAt(const Atom& atom, std::int64_t symbol) {
    if (atom.kind == Atom::Kind::Symbol) return symbol;
    Wide result = wideValueAt(atom.operands[0], symbol);
    if (atom.kind == Atom::Kind::Quotient) return algebra::flooredQuotient(result, *atom.operands[1].constant());
    for (const Dim& operand : std::span(atom.operands).subspan(1)) {
        const Wide candidate = wideValueAt(operand, symbol);
        result = atom.kind == Atom::Kind::Minimum ? std::min(result, candidate) : std::max(result, candidate);
    }
    return result;
}

Wide wideValueAt(const Dim& dim, std::int64_t symbol) {
    Wide sum = DimAlgebra::offset(dim);
    for (const Term& term : algebra::termsOf(dim)) sum += term.coefficient * atomValueAt(*term.factors[0], symbol);
    return sum;
}

/// The period of a + scale * b.
std::optional<DimPeriod> periodOfSum(const DimPeriod& a, const DimPeriod& b, Wide scale) {
    const std::int64_t period = std::lcm(a.period, b.period);
    return periodWithinLimits(std::max(a.start, b.start), period,
                              Wide(a.rise) * (period / a.period) + scale * b.rise * (period / b.period));
}

/// Moves the start of a - b to where it has the sign of its rise for good.
std::optional<DimPeriod> pastLastCrossing(const Dim& a, const Dim& b, const DimPeriod& difference) {
    Wide start = difference.start;
    for (std::int64_t at = difference.start; difference.rise != 0 && at < difference.start + difference.period; ++at) {
        const Wide behind = (wideValueAt(b, at) - wideValueAt(a, at)) * (difference.rise > 0 ? 1 : -1);
        if (behind >= 0) start = std::max(start, at + behind / magnitudeOf(difference.rise) * difference.period + 1);
    }
    return periodWithinLimits(start, difference.period, difference.rise);
}

std::optional<DimPeriod> plainPeriodOf(const Dim& dim);

std::optional<DimPeriod> periodOfExtremum(const Atom& atom) {
    std::vector<DimPeriod> candidates;
    DimPeriod common;
    for (const Dim& operand : atom.operands) {
        const auto own = plainPeriodOf(operand);
        if (!own) return std::nullopt;
        for (std::size_t earlier = 0; earlier < candidates.size(); ++earlier) {
            auto gap = periodOfSum(*own, candidates[earlier], -1);
            if (gap) gap = pastLastCrossing(operand, atom.operands[earlier], *gap);
            if (gap) gap = periodOfSum(common, *gap, 0);
            if (!gap) return std::nullopt;
            common = *gap;
        }
        candidates.push_back(*own);
    }
    std::vector<Wide> rises;
    rises.reserve(candidates.size());
    for (const DimPeriod& candidate : candidates)
        rises.push_back(Wide(candidate.rise) * (common.period / candidate.period));
    const auto [lowest, highest] = std::ranges::minmax(rises);
    return periodWithinLimits(common.start, common.period, atom.kind == Atom::Kind::Minimum ? lowest : highest);
}

std::optional<DimPeriod> periodOfAtom(const Atom& atom) {
    if (atom.kind == Atom::Kind::Symbol) return DimPeriod{0, 1, 1};
    if (atom.kind != Atom::Kind::Quotient) return periodOfExtremum(atom);
    const auto dividend = plainPeriodOf(atom.operands[0]);
    const std::int64_t divisor = atom.operands[1].constant().value_or(0);
    if (!dividend || divisor <= 0) return std::nullopt;
    const std::int64_t shared = std::gcd(dividend->rise, divisor);
    return periodWithinLimits(dividend->start, Wide(dividend->period) * (divisor / shared), dividend->rise / shared);
}

std::optional<DimPeriod> plainPeriodOf(const Dim& dim) {
    if (!dim.known() || magnitudeOf(DimAlgebra::offset(dim)) > largestOffset) return std::nullopt;
    std::optional<DimPeriod> sum = DimPeriod();
    for (const Term& term : algebra::termsOf(dim)) {
        const auto own = term.factors.size() == 1 ? periodOfAtom(*term.factors[0]) : std::nullopt;
        if (!own || magnitudeOf(term.coefficient) > steepestRise) return std::nullopt;
        sum = periodOfSum(*sum, *own, term.coefficient);
        if (!sum || magnitudeOf(atomValueAt(*term.factors[0], 0)) > largestOffset / magnitudeOf(term.coefficient))
            return std::nullopt;
    }
    return sum;
}

}  // namespace

std::optional<DimPeriod> periodOf(const Dim& dim) {
    const auto plain = plainPeriodOf(dim);
    return plain ? pastLastCrossing(dim, 0, *plain) : std::nullopt;
}

std::int64_t valueAt(const Dim& dim, std::int64_t symbol) {
    return static_cast<std::int64_t>(std::clamp<Wide>(wideValueAt(dim, symbol), INT64_MIN, INT64_MAX));
}

}  // namespace graphstep
