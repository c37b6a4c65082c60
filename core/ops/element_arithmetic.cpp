#include "core/ops/element_arithmetic.h"

#include <bit>

namespace graphstep {
namespace {

using kernels::BinaryFunction;
using kernels::UnaryFunction;

bool surelyAtMost(const Size& a, const Size& b) {
    return isAtMost(a.dim(), b.dim()).value_or(false);
}

/// Division that rounds toward zero.
Size truncatedDiv(const Size& a, const Size& b) {
    if (!surelyAtMost(0, b)) return surelyAtMost(b, -1) ? 0 - truncatedDiv(a, 0 - b) : Size();
    if (surelyAtMost(0, a) || floorMod(a.dim(), b.dim()) == Dim(0)) return floorDiv(a, b);
    if (surelyAtMost(a, 0)) return ceilDiv(a, b);
    return floorDiv(max(a, 0), b) + ceilDiv(min(a, 0), b);
}

// A truth value is 1 or 0, or an expression that is one or the other where the symbols decide.

Size truthOfLess(const Size& a, const Size& b) {
    const Size truth = min(max(b - a, 0), 1);
    const auto holds = isAtMost(a.dim() + 1, b.dim());
    return holds ? truth.withValue(*holds ? 1 : 0) : truth;
}

Size truthOfDifferent(const Size& a, const Size& b) {
    const Size truth = min(max(a - b, b - a), 1);
    const Comparison comparison = compare(a.dim(), b.dim());
    return comparison == Comparison::Undecided ? truth : truth.withValue(comparison == Comparison::Different ? 1 : 0);
}

Size truthOfLogic(BinaryFunction function, const Size& a, const Size& b) {
    Size left = truthOfDifferent(a, 0);
    Size right = truthOfDifferent(b, 0);
    if (function == BinaryFunction::Xor) return truthOfDifferent(left, right);
    const std::int64_t decisive = function == BinaryFunction::Or ? 1 : 0;
    if (left.constant() == decisive) return left;
    if (right.constant() == decisive) return right;
    return function == BinaryFunction::Or ? max(left, right) : min(left, right);
}

Size smallPower(const Size& base, const Size& exponent) {
    constexpr std::int64_t largestExponent = 8;
    const std::int64_t factors = exponent.constant().value_or(-1);
    return factors < 0 || factors > largestExponent ? Size() : product(Sizes(factors, base));
}

bool isExactFloat(const Element& value) {
    const auto denominator = value.denominator.constant();
    return value.known() && denominator && std::has_single_bit(static_cast<std::uint64_t>(*denominator));
}

Element inLowestTerms(Element value) {
    if (surelyAtMost(value.denominator, -1)) value = {-value.numerator, -value.denominator};
    if (!value.known() || !surelyAtMost(1, value.denominator)) return {};
    if (floorMod(value.numerator, value.denominator) == Dim(0)) return {floorDiv(value.numerator, value.denominator)};
    while (floorMod(value.numerator, 2) == Dim(0) && floorMod(value.denominator, 2) == Dim(0))
        value = {floorDiv(value.numerator, 2), floorDiv(value.denominator, 2)};
    return value;
}

/// Whether the magnitude is provably at most `limit`, for all values of the symbols up to `largest`.
bool fitsForSizesUpTo(const Dim& value, std::int64_t largest, std::int64_t limit) {
    const Dim capped = value.substituted([=](const std::string& name) { return min(Dim::symbol(name, 0), largest); });
    return isAtMost(-limit, capped) == true && isAtMost(capped, limit) == true;
}

/// A factor of two changes only a float's exponent.
Dim withoutPowersOfTwo(Dim value) {
    while (value != Dim(0) && floorMod(value, 2) == Dim(0)) value = floorDiv(value, 2);
    return value;
}

}  // namespace

Size appliedToSize(UnaryFunction function, const Size& value) {
    using enum UnaryFunction;
    switch (function) {
    case Neg: return 0 - value;
    case Abs: return surelyAtMost(0, value) ? value : max(value, 0 - value);
    case Sign: return min(max(value, -1), 1);
    case Square: return value * value;
    case Relu: return max(value, 0);
    case Not: return 1 - truthOfDifferent(value, 0);
    case Ceil:
    case Floor:
    case Trunc:
    case Round:
    case RoundAway:
    case RoundDown: return value;
    default: return {};
    }
}

Size appliedToSizes(BinaryFunction function, const Size& a, const Size& b) {
    using enum BinaryFunction;
    switch (function) {
    case Add: return a + b;
    case Sub: return a - b;
    case Mul: return a * b;
    case Div: return truncatedDiv(a, b);
    case FloorDiv: return floorDiv(a, b);
    case Mod: return floorMod(a, b);
    case FMod: return surelyAtMost(0, a) && surelyAtMost(0, b) ? floorMod(a, b) : a - truncatedDiv(a, b) * b;
    case Pow: return smallPower(a, b);
    case Min: return min(a, b);
    case Max: return max(a, b);
    case Equal: return 1 - truthOfDifferent(a, b);
    case NotEqual: return truthOfDifferent(a, b);
    case Less: return truthOfLess(a, b);
    case LessOrEqual: return 1 - truthOfLess(b, a);
    case Greater: return truthOfLess(b, a);
    case GreaterOrEqual: return 1 - truthOfLess(a, b);
    case And:
    case Or:
    case Xor: return truthOfLogic(function, a, b);
    default: return {};
    }
}

Element FloatArithmetic::fitted(Element value) const {
    // Every integer up to the limit is a float. A numerator that is proved to stay under it for all sizes up to the
    // huge one is exact. If the proof holds for small sizes only, the limit becomes an assumption; otherwise it is
    // unknown.
    constexpr std::int64_t hugeSize = 8'000'000;
    constexpr std::int64_t smallSize = 64;
    if (m_type != DType::Float32 && m_type != DType::Float64) return {};
    const std::int64_t limit = std::int64_t{1} << (m_type == DType::Float32 ? 24 : 53);
    value = inLowestTerms(std::move(value));
    if (!value.known()) return {};
    const Dim significand = isExactFloat(value) ? withoutPowersOfTwo(value.numerator) : value.numerator;
    if (fitsForSizesUpTo(significand, hugeSize, limit)) return value;
    if (!fitsForSizesUpTo(significand, smallSize, limit)) return {};
    m_facts.requireAtMost(appliedToSize(UnaryFunction::Abs, significand), limit,
                          "a size passes through floats, which round larger numbers");
    return value;
}

Element FloatArithmetic::applied(UnaryFunction function, const Element& value) const {
    using enum UnaryFunction;
    const auto& [numerator, denominator] = value;
    switch (function) {
    case Floor: return {floorDiv(numerator, denominator)};
    case Ceil: return {ceilDiv(numerator, denominator)};
    case Trunc: return {truncatedDiv(numerator, denominator).dim()};
    case Neg:
    case Abs:
    case Relu: return {appliedToSize(function, numerator).dim(), denominator};
    case Reciprocal: return applied(BinaryFunction::Div, {1}, value);
    default: return fitted({appliedToSize(function, value.integer()).dim()});
    }
}

Element FloatArithmetic::applied(BinaryFunction function, const Element& a, const Element& b) const {
    using enum BinaryFunction;
    // A second rounding can cross an integer, as 1 / 49 * 49 does. Adding an integer cannot.
    const bool shifts = (function == Add || function == Sub) && (a.integer().known() || b.integer().known());
    if (!shifts && (!isExactFloat(a) || !isExactFloat(b))) return {};
    const Dim left = a.numerator * b.denominator;
    const Dim right = b.numerator * a.denominator;
    const Dim common = a.denominator * b.denominator;
    switch (function) {
    case Mul: return fitted({a.numerator * b.numerator, common});
    case Div: return fitted({left, right});
    case FloorDiv: return applied(UnaryFunction::Floor, fitted({left, right}));
    case Pow: return fitted({smallPower(a.integer(), b.integer()).dim()});
    default: return fitted({appliedToSizes(function, left, right).dim(), kernels::isPredicate(function) ? 1 : common});
    }
}

std::vector<std::size_t> broadcastPositions(const Extents& operand, const Extents& extents) {
    std::vector<std::size_t> positions(elementCount(extents));
    for (std::size_t flat = 0; flat < positions.size(); ++flat) {
        std::size_t rest = flat;
        std::size_t stride = 1;
        for (std::size_t back = 1; back <= std::min(operand.size(), extents.size()); ++back) {
            const std::int64_t extent = extents[extents.size() - back];
            const std::int64_t own = operand[operand.size() - back];
            if (own == extent) positions[flat] += rest % extent * stride;
            rest /= extent;
            stride *= own;
        }
    }
    return positions;
}

}  // namespace graphstep
