// Writes a Dim for people or in Python's syntax, choosing the shortest of several equal forms.
#include "core/ir/dim/algebra.h"

#include <algorithm>
#include <array>
#include <numeric>

namespace graphstep {
namespace algebra {
namespace {

/// Text, and the loosest operator at its top, which decides where it needs parentheses.
struct Phrase {
    enum class Top { Sum, Quotient, Product, Primary };

    std::string text;
    Top top = Top::Primary;

    std::string bindingAtLeast(Top needed) const { return top < needed ? "(" + text + ")" : text; }
};

struct Summand {
    bool negative = false;
    Phrase magnitude;
};

/// The signs of one of the two notations.
struct Signs {
    const char* plus;
    const char* minus;
    const char* negation;
    const char* times;
    const char* modulo;
    const char* comma;
    bool bracketsQuotients;
};

constexpr Signs pythonSigns{" + ", " - ", "-", " * ", " % ", ", ", false};
constexpr Signs signsForPeople{"+", "−", "−", "·", "\u00a0mod\u00a0", ",", true};

Phrase numberPhrase(std::int64_t number) {
    return {std::to_string(number), number < 0 ? Phrase::Top::Sum : Phrase::Top::Primary};
}

Phrase divisionPhrase(const Phrase& dividend, const char* sign, const Phrase& divisor) {
    return {dividend.bindingAtLeast(Phrase::Top::Quotient) + sign + divisor.bindingAtLeast(Phrase::Top::Primary),
            Phrase::Top::Quotient};
}

class DimWriter {
public:
    explicit DimWriter(const Signs& signs) : m_signs(signs) {}

    Phrase phrase(const Dim& dim) {
        if (const auto number = dim.constant()) return numberPhrase(*number);
        return sumPhrase(summands(dim));
    }

private:
    using Summands = std::vector<Summand>;

    Summand productSummand(std::int64_t coefficient, std::vector<Phrase> factors) const {
        if (std::abs(coefficient) != 1 || factors.empty())
            factors.insert(factors.begin(), numberPhrase(std::abs(coefficient)));
        if (factors.size() == 1) return {coefficient < 0, std::move(factors.front())};
        std::string text;
        for (const Phrase& factor : factors)
            text += (text.empty() ? "" : m_signs.times) + factor.bindingAtLeast(Phrase::Top::Product);
        return {coefficient < 0, {text, Phrase::Top::Product}};
    }

    Phrase sumPhrase(std::vector<Summand> summands) const {
        const auto positive = std::ranges::find(summands, false, &Summand::negative);
        if (positive != summands.end()) std::rotate(summands.begin(), positive, positive + 1);
        const Summand& first = summands.front();
        if (summands.size() == 1 && !first.negative) return first.magnitude;
        // Python's unary minus binds tighter than //. People do not agree on how tightly mod binds.
        std::string text = first.negative ? m_signs.negation + first.magnitude.bindingAtLeast(Phrase::Top::Product)
                                          : first.magnitude.text;
        const Phrase::Top loosest = m_signs.bracketsQuotients ? Phrase::Top::Product : Phrase::Top::Quotient;
        if (m_signs.bracketsQuotients && !first.negative) text = first.magnitude.bindingAtLeast(loosest);
        for (const Summand& summand : std::span(summands).subspan(1))
            text += (summand.negative ? m_signs.minus : m_signs.plus) + summand.magnitude.bindingAtLeast(loosest);
        return {text, Phrase::Top::Sum};
    }

    /// For people, `(h + 31) // 32` is `⌈h/32⌉`, and `(h - 1) // 2` stays a floor.
    Phrase quotientPhrase(const Dim& dividend, const Dim& divisor) {
        if (!m_signs.bracketsQuotients) return divisionPhrase(phrase(dividend), " // ", phrase(divisor));
        const auto number = divisor.constant();
        const bool roundsUp = number && *number > 1 && DimAlgebra::offset(dividend) == *number - 1;
        const Phrase above = phrase(roundsUp ? DimAlgebra::withOffset(dividend, 0) : dividend);
        return {(roundsUp ? "⌈" : "⌊") + above.bindingAtLeast(Phrase::Top::Product) + "/" +
                phrase(divisor).bindingAtLeast(Phrase::Top::Primary) + (roundsUp ? "⌉" : "⌋")};
    }

    Summands summands(const Dim& dim) {
        Summands best;
        for (const Term& term : allTermsOf(dim)) {
            std::vector<Phrase> factors;
            factors.reserve(term.factors.size());
            for (const AtomRef& atom : term.factors) factors.push_back(atomPhrase(*atom));
            best.push_back(productSummand(term.coefficient, std::move(factors)));
        }
        if (best.size() < 2 || --m_searchesLeft < 0) return best;
        const auto consider = [&](Summands other) {
            if (!other.empty() && sumPhrase(other).text.size() <= sumPhrase(best).text.size()) best = std::move(other);
        };
        consider(withOffsetInsideQuotient(dim));
        consider(factored(dim));
        for (const Term& term : termsOf(dim))
            if (m_searchesLeft > 0) consider(withRemainder(dim, term));
        return best;
    }

    Phrase atomPhrase(const Atom& atom) {
        if (atom.kind == Atom::Kind::Symbol) return {atom.name};
        if (atom.kind == Atom::Kind::Quotient) return quotientPhrase(atom.operands[0], atom.operands[1]);
        std::string text;
        for (const Dim& operand : atom.operands) text += (text.empty() ? "" : m_signs.comma) + phrase(operand).text;
        return {(atom.kind == Atom::Kind::Minimum ? "min(" : "max(") + text + ")"};
    }

    /// `(h - 1) // 2` for `(h + 1) // 2 - 1`.
    Summands withOffsetInsideQuotient(const Dim& dim) {
        const Term& term = termsOf(dim).front();
        const Atom* quotient = soleFactor(term, Atom::Kind::Quotient);
        if (!quotient || !quotient->operands[1].constant() || termsOf(dim).size() != 1 || term.coefficient != 1)
            return {};
        const Dim dividend = plainSum(quotient->operands[0], quotient->operands[1], DimAlgebra::offset(dim));
        if (!dividend.known()) return {};
        return {{false, quotientPhrase(dividend, quotient->operands[1])}};
    }

    Summands factored(const Dim& dim) {
        const std::vector<Dim> factors = factorsOf(dim);
        const auto coefficient = factors.front().constant();
        if (factors.size() == (coefficient == -1 ? 2 : 1)) return {};
        std::vector<Phrase> phrases;
        for (const Dim& factor : std::span(factors).subspan(coefficient ? 1 : 0)) phrases.push_back(phrase(factor));
        return {productSummand(coefficient.value_or(1), std::move(phrases))};
    }

    /// Writes a term that has the factor `x // m` with `x % m` instead, if terms then cancel.
    Summands withRemainder(const Dim& dim, const Term& term) {
        for (const AtomRef& atom : term.factors) {
            if (atom->kind != Atom::Kind::Quotient) continue;
            Dim dividend = atom->operands[0];
            Dim modulus = atom->operands[1];
            const auto multiplier = exactQuotient(dimOf(term), dimOf({1, {atom}}));
            if (const auto divisor = modulus.constant()) {
                // Quotients merge, so `h // 4 % 7` is held as `h // 4 - 7 * (h // 28)`.
                modulus = std::gcd(*divisor, term.coefficient);
                if (modulus == 1) continue;
                dividend = floorDiv(dividend, floorDiv(*divisor, modulus));
            }
            const auto scale = multiplier ? exactQuotient(-*multiplier, modulus) : std::nullopt;
            if (!scale || allTermsOf(*scale).size() != 1) continue;
            const Dim rest = plainSum(plainSum(dim, dimOf(term), -1), *scale * dividend, -1);
            if (!rest.known() || termsOf(rest).size() + 1 >= termsOf(dim).size()) continue;

            const Term scaleTerm = allTermsOf(*scale).front();
            std::vector<Phrase> factors;
            factors.reserve(scaleTerm.factors.size() + 1);
            for (const AtomRef& factor : scaleTerm.factors) factors.push_back(atomPhrase(*factor));
            factors.push_back(divisionPhrase(phrase(dividend), m_signs.modulo, phrase(modulus)));
            Summands result = summands(rest);
            result.insert(result.begin(), productSummand(scaleTerm.coefficient, std::move(factors)));
            return result;
        }
        return {};
    }

    const Signs& m_signs;
    /// Each form writes its parts again, so a deep expression must settle for the plain one at some point.
    int m_searchesLeft = 200;
};

/// A model has thousands of tensors but few distinct sizes, and the search for a short form is slow.
Phrase phraseOf(const Dim& dim, const Signs& signs) {
    if (!dim.known()) return {"?"};
    if (const auto number = dim.constant()) return numberPhrase(*number);
    thread_local std::array<std::array<std::pair<Dim, Phrase>, 128>, 2> recent;
    const std::uint64_t hash =
        (DimAlgebra::expression(dim)->digest.hash >> 32) + static_cast<std::uint64_t>(DimAlgebra::offset(dim));
    auto& entry = recent[signs.bracketsQuotients ? 1 : 0][hash % recent[0].size()];
    if (entry.first != dim) entry = {dim, DimWriter(signs).phrase(dim)};
    return entry.second;
}

}  // namespace
}  // namespace algebra

std::string Dim::display() const {
    return algebra::phraseOf(*this, algebra::signsForPeople).text;
}

std::string Dim::displayAsFactor() const {
    return algebra::phraseOf(*this, algebra::signsForPeople).bindingAtLeast(algebra::Phrase::Top::Primary);
}

std::string Dim::text() const {
    return algebra::phraseOf(*this, algebra::pythonSigns).text;
}

}  // namespace graphstep
