// Writes a Dim in Python's syntax, choosing the shortest of several equal forms.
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

Phrase numberPhrase(std::int64_t number) {
    return {std::to_string(number), number < 0 ? Phrase::Top::Sum : Phrase::Top::Primary};
}

Phrase divisionPhrase(const Phrase& dividend, const char* sign, const Phrase& divisor) {
    return {dividend.bindingAtLeast(Phrase::Top::Quotient) + sign + divisor.bindingAtLeast(Phrase::Top::Primary),
            Phrase::Top::Quotient};
}

Summand productSummand(std::int64_t coefficient, std::vector<Phrase> factors) {
    if (std::abs(coefficient) != 1 || factors.empty())
        factors.insert(factors.begin(), numberPhrase(std::abs(coefficient)));
    if (factors.size() == 1) return {coefficient < 0, std::move(factors.front())};
    std::string text;
    for (const Phrase& factor : factors)
        text += (text.empty() ? "" : " * ") + factor.bindingAtLeast(Phrase::Top::Product);
    return {coefficient < 0, {text, Phrase::Top::Product}};
}

Phrase sumPhrase(std::vector<Summand> summands) {
    const auto positive = std::ranges::find(summands, false, &Summand::negative);
    if (positive != summands.end()) std::rotate(summands.begin(), positive, positive + 1);
    const Summand& first = summands.front();
    if (summands.size() == 1 && !first.negative) return first.magnitude;
    // Python's unary minus binds tighter than //.
    std::string text =
        first.negative ? "-" + first.magnitude.bindingAtLeast(Phrase::Top::Product) : first.magnitude.text;
    for (const Summand& summand : std::span(summands).subspan(1))
        text += (summand.negative ? " - " : " + ") + summand.magnitude.bindingAtLeast(Phrase::Top::Quotient);
    return {text, Phrase::Top::Sum};
}

class DimWriter {
public:
    Phrase phrase(const Dim& dim) {
        if (const auto number = dim.constant()) return numberPhrase(*number);
        return sumPhrase(summands(dim));
    }

private:
    using Summands = std::vector<Summand>;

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
        if (atom.kind == Atom::Kind::Quotient)
            return divisionPhrase(phrase(atom.operands[0]), " // ", phrase(atom.operands[1]));
        std::string text;
        for (const Dim& operand : atom.operands) text += (text.empty() ? "" : ", ") + phrase(operand).text;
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
        return {{false, divisionPhrase(phrase(dividend), " // ", phrase(quotient->operands[1]))}};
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
            factors.push_back(divisionPhrase(phrase(dividend), " % ", phrase(modulus)));
            Summands result = summands(rest);
            result.insert(result.begin(), productSummand(scaleTerm.coefficient, std::move(factors)));
            return result;
        }
        return {};
    }

    /// Each form writes its parts again, so a deep expression must settle for the plain one at some point.
    int m_searchesLeft = 200;
};

}  // namespace
}  // namespace algebra

std::string Dim::text() const {
    if (!m_known) return "?";
    if (!m_expression) return std::to_string(m_constant);
    // A model has thousands of tensors but few distinct sizes, and the search for a short form is slow.
    thread_local std::array<std::pair<Dim, std::string>, 128> recent;
    const std::uint64_t hash = (m_expression->digest.hash >> 32) + static_cast<std::uint64_t>(m_constant);
    auto& entry = recent[hash % recent.size()];
    if (entry.first != *this) entry = {*this, algebra::DimWriter().phrase(*this).text};
    return entry.second;
}

}  // namespace graphstep
