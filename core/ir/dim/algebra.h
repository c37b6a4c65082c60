#pragma once

#include "core/ir/dim/dim.h"

#include <compare>
#include <span>

// The inside of Dim, for the dim_*.cpp sources only.
namespace graphstep {
namespace algebra {

using Wide = __int128;
/// Bounds stop here, so that the sum of two cannot overflow.
constexpr Wide unbounded = Wide(1) << 120;

struct Interval {
    Wide low = -unbounded;
    Wide high = unbounded;
};

/// What an atom or an expression remembers of its whole tree, so that nothing has to walk it.
struct Digest {
    std::uint64_t hash = 0;
    int size = 1;
    bool hasHugeNumber = false;
};

/// A factor that multiplication cannot take apart.
struct Atom {
    enum class Kind { Symbol, Quotient, Minimum, Maximum };

    Kind kind = Kind::Symbol;
    std::string name;
    /// A quotient's dividend and divisor, or an extremum's sorted candidates.
    std::vector<Dim> operands;
    Interval range;
    Digest digest;
};
using AtomRef = std::shared_ptr<const Atom>;

/// Factors are sorted, and repeat for a power.
struct Term {
    std::int64_t coefficient = 1;
    std::vector<AtomRef> factors;
};

}  // namespace algebra

/// All of a Dim but its constant term, so that adding a number allocates nothing. Terms are sorted by falling degree,
/// then by their factors, which is the monomial order that long division needs.
struct Dim::Expression {
    std::vector<algebra::Term> terms;
    algebra::Digest digest;
};

struct DimAlgebra {
    static const Dim::Expression* expression(const Dim& dim) { return dim.m_expression.get(); }
    static std::int64_t offset(const Dim& dim) { return dim.m_constant; }
    static Dim withOffset(Dim dim, algebra::Wide offset);
    /// Sorts the terms and gathers like ones. A term without factors is a number.
    static Dim sumOf(std::vector<algebra::Term> terms, algebra::Wide offset = 0);
};

namespace algebra {

std::strong_ordering order(const Atom& a, const Atom& b);
std::strong_ordering order(const Dim& a, const Dim& b);

/// The terms that have factors.
std::span<const Term> termsOf(const Dim& dim);
/// With the constant term too, unless it is zero.
std::vector<Term> allTermsOf(const Dim& dim);
Dim dimOf(Term term);
Dim dimOf(Atom::Kind kind, std::vector<Dim> operands, Interval range);
/// The term's one factor, if it has just one and of this kind.
const Atom* soleFactor(const Term& term, Atom::Kind kind);
/// The greatest common divisor of the coefficients of termsOf(dim).
std::int64_t commonCoefficient(const Dim& dim);
/// a + scale * b, without looking for identities between quotients.
Dim plainSum(const Dim& a, const Dim& b, std::int64_t scale = 1);

/// dim == multiplier * atom + rest, where rest does not have the atom as a factor.
struct Separated {
    Dim multiplier;
    Dim rest;
};
Separated separate(const Dim& dim, const Atom& atom);

/// The polynomial with whole coefficients that gives `dividend` when multiplied by `divisor`, if there is one.
std::optional<Dim> exactQuotient(const Dim& dividend, const Dim& divisor);
/// Dims whose product is `dim`: perhaps a number first, then single atoms and sums. They need not be irreducible.
std::vector<Dim> factorsOf(const Dim& dim);
/// Shortens a sum by x == x // 2 + (x + 1) // 2.
Dim withHalvesJoined(const Dim& sum);

Interval rangeOf(const Dim& dim);
/// Division that rounds down.
Wide flooredQuotient(Wide dividend, Wide divisor);

}  // namespace algebra
}  // namespace graphstep
