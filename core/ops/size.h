#pragma once

#include "core/ir/deduction.h"

#include <optional>
#include <span>
#include <vector>

namespace graphstep {

/// A dim inside a shape rule, known or not. It remembers how it was computed, which lets Inference::equate solve for
/// an unknown inside it and lets the user ask why.
class Size {
public:
    Size() = default;
    Size(std::int64_t number) : m_dim(number) {}
    Size(Dim dim) : m_dim(std::move(dim)) {}
    explicit Size(FormulaPtr formula) : m_dim(formula->value), m_formula(std::move(formula)) {}

    const Dim& dim() const { return m_dim; }
    bool known() const { return m_dim.known(); }
    std::optional<std::int64_t> constant() const { return m_dim.constant(); }
    FormulaPtr formula() const;
    /// The same derivation with a value that the rule knows better, such as a simpler form.
    Size withValue(Dim value) const;

    /// The size that an operation on two others gives, where `value` is its result.
    static Size combined(Formula::Kind kind, const Size& a, const Size& b, Dim value);

private:
    Dim m_dim;
    FormulaPtr m_formula;  ///< Null for a literal.
    int m_operations = 0;  ///< In the formula as written out.
};

using Sizes = std::vector<Size>;

Size operator+(const Size& a, const Size& b);
Size operator-(const Size& a, const Size& b);
Size operator*(const Size& a, const Size& b);
Size floorDiv(const Size& a, const Size& b);
Size ceilDiv(const Size& a, const Size& b);
Size floorMod(const Size& a, const Size& b);
Size min(const Size& a, const Size& b);
Size max(const Size& a, const Size& b);
Size sum(std::span<const Size> sizes);
Size product(std::span<const Size> sizes);

}  // namespace graphstep
