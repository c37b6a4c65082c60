#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace graphstep {

enum class Comparison { Equal, Different, Undecided };

/// The size of an axis: unknown, a number, or a canonical expression over symbols (a polynomial whose factors are
/// symbols, floor divisions, minima and maxima). Immutable, cheap to copy and safe to share between threads.
///
/// Arithmetic never throws. Anything with an unknown operand, an overflow, a division by zero or a result past the
/// size limit is unknown.
class Dim {
public:
    Dim() = default;
    Dim(std::int64_t value) : m_constant(value), m_known(true) {}
    /// A size chosen by the caller, taken to be at least `least`. One that depends on data may be 0.
    static Dim symbol(std::string_view name, std::int64_t least = 1);
    /// Reads Python's syntax for `+ - * // %`, `min` and `max`. Throws Error.
    static Dim parse(std::string_view text);

    bool known() const { return m_known; }
    std::optional<std::int64_t> constant() const {
        return m_known && !m_expression ? std::optional(m_constant) : std::nullopt;
    }
    /// The name, if this is one bare symbol.
    std::optional<std::string> symbolName() const;
    /// Every symbol that it mentions, sorted.
    std::vector<std::string> symbols() const;
    /// Replaces the symbols for which `valueOf` has an answer, and simplifies.
    Dim substituted(const std::function<std::optional<Dim>(const std::string&)>& valueOf) const;

    /// Bounds that hold for all values of the symbols. They need not be tight.
    std::optional<std::int64_t> lowerBound() const;
    std::optional<std::int64_t> upperBound() const;

    /// Neither unknown, a number nor one symbol.
    bool isCompound() const { return m_expression && !symbolName(); }

    /// For people, as one word with no space to break at: "4·⌈height/32⌉". "?" if unknown.
    std::string display() const;
    /// The same as one size of a shape, so with parentheses around a sum or a product.
    std::string displayAsFactor() const;
    /// For files and programs, in the syntax that parse() reads: "4 * ((height + 31) // 32)".
    std::string text() const;

    /// The same canonical form (two unknowns are the same). For what can be proved about values, see compare().
    bool operator==(const Dim& other) const;

    struct Expression;

private:
    friend struct DimAlgebra;

    std::shared_ptr<const Expression> m_expression;
    std::int64_t m_constant = 0;
    bool m_known = false;
};

Dim operator+(const Dim& a, const Dim& b);
Dim operator-(const Dim& a, const Dim& b);
Dim operator-(const Dim& a);
Dim operator*(const Dim& a, const Dim& b);
/// Python's `//` and `%`. Common factors cancel: `(batch * 6 * s) // (batch * 2)` is `3 * s`.
Dim floorDiv(const Dim& a, const Dim& b);
Dim floorMod(const Dim& a, const Dim& b);
Dim ceilDiv(const Dim& a, const Dim& b);
Dim min(const Dim& a, const Dim& b);
Dim max(const Dim& a, const Dim& b);

/// Equal and Different hold for all values of the symbols.
Comparison compare(const Dim& a, const Dim& b);
/// Whether a <= b holds for all values of the symbols (true), for none (false), or cannot be told.
std::optional<bool> isAtMost(const Dim& a, const Dim& b);

}  // namespace graphstep
