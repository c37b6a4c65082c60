#include "core/ir/dim/parser.h"

#include "core/ir/error.h"

#include <algorithm>
#include <array>
#include <charconv>

namespace graphstep {
namespace {

bool isDecimalDigit(char c) {
    return c >= '0' && c <= '9';
}

/// Bytes past ASCII count as letters, since Python's names may be in any script.
bool isNameCharacter(char c) {
    return isDecimalDigit(c) || c == '_' || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') ||
           static_cast<unsigned char>(c) >= 0x80;
}

class DimParser {
public:
    DimParser(std::string_view text, const DimLookup& lookup) : m_text(text), m_lookup(lookup) {}

    Dim whole() {
        Dim result = sum();
        if (peek() == '/') refuse("sizes are whole numbers, so divide with //");
        if (m_at < m_text.size()) refuse("expected an operator");
        return result;
    }

private:
    static constexpr int depthLimit = 200;
    static constexpr std::size_t quotedLength = 200;

    [[noreturn]] void refuse(std::string_view cause) const {
        throw Error("cannot read the expression \"{}{}\" at {}: {}", m_text.substr(0, quotedLength),
                    m_text.size() > quotedLength ? "…" : "",
                    m_at < m_text.size() ? fmt::format("character {}", m_at + 1) : "its end", cause);
    }

    char peek() {
        m_at = std::min(m_text.find_first_not_of(" \t\r\n", m_at), m_text.size());
        return m_at < m_text.size() ? m_text[m_at] : '\0';
    }

    bool accept(std::string_view token) {
        peek();
        if (!m_text.substr(m_at).starts_with(token)) return false;
        m_at += token.size();
        return true;
    }

    void expect(std::string_view token) {
        if (peek() == '/') refuse("sizes are whole numbers, so divide with //");
        if (!accept(token)) refuse(fmt::format("expected {}", token));
    }

    Dim sum() {
        Dim result = product();
        while (true) {
            if (accept("+"))
                result = result + product();
            else if (accept("-"))
                result = result - product();
            else
                return result;
        }
    }

    Dim product() {
        Dim result = signedValue();
        while (true) {
            if (accept("*"))
                result = result * signedValue();
            else if (accept("//"))
                result = floorDiv(result, divisor());
            else if (accept("%"))
                result = floorMod(result, divisor());
            else
                return result;
        }
    }

    Dim divisor() {
        Dim result = signedValue();
        if (result == 0) refuse("division by zero");
        return result;
    }

    Dim signedValue() {
        if (++m_depth > depthLimit) refuse(fmt::format("it is nested too deeply; the limit is {}", depthLimit));
        Dim result = accept("-") ? -signedValue() : accept("+") ? signedValue() : value();
        --m_depth;
        return result;
    }

    Dim value() {
        if (accept("(")) {
            Dim result = sum();
            expect(")");
            return result;
        }
        if (isDecimalDigit(peek())) return number();
        const std::size_t start = m_at;
        while (m_at < m_text.size() && isNameCharacter(m_text[m_at])) ++m_at;
        const std::string_view name = m_text.substr(start, m_at - start);
        if (name.empty()) refuse("expected a number, a name or (");
        if (peek() == '(') return call(name);
        if (!accept("[")) return m_lookup(name, std::nullopt);
        const Dim subscript = sum();
        if (subscript.known() && !subscript.constant()) refuse("a subscript must be a number");
        expect("]");
        return subscript.known() ? m_lookup(name, subscript.constant()) : Dim();
    }

    Dim number() {
        std::int64_t result = 0;
        const auto [end, problem] = std::from_chars(m_text.data() + m_at, m_text.data() + m_text.size(), result);
        if (problem != std::errc()) refuse("the number is too large");
        m_at = end - m_text.data();
        return result;
    }

    Dim call(std::string_view name) {
        if (name != "min" && name != "max") refuse("the only functions are min and max");
        expect("(");
        Dim result = sum();
        expect(",");
        do {
            result = name == "min" ? min(result, sum()) : max(result, sum());
        } while (accept(","));
        expect(")");
        return result;
    }

    std::string_view m_text;
    const DimLookup& m_lookup;
    std::size_t m_at = 0;
    int m_depth = 0;
};

}  // namespace

Dim evaluateDim(std::string_view text, const DimLookup& lookup) {
    return DimParser(text, lookup).whole();
}

Dim Dim::parse(std::string_view text) {
    Dim result = evaluateDim(text, [&](std::string_view name, std::optional<std::int64_t> subscript) {
        if (subscript) throw Error("cannot read the size \"{}\": {} is one number and takes no subscript", text, name);
        return symbol(name);
    });
    if (!result.known()) throw Error("the size \"{}\" is too large to work with", text);
    return result;
}

std::string symbolNameFor(std::string_view text) {
    static constexpr auto reserved = std::to_array<std::string_view>(
        {"False",    "None",   "True",   "and",  "as",     "assert", "async",   "await",    "break", "class",
         "continue", "def",    "del",    "elif", "else",   "except", "finally", "for",      "from",  "global",
         "if",       "import", "in",     "is",   "lambda", "max",    "min",     "nonlocal", "not",   "or",
         "pass",     "raise",  "return", "try",  "while",  "with",   "yield"});
    std::string name(text);
    std::ranges::replace_if(name, [](char c) { return !isNameCharacter(c); }, '_');
    if (name.empty() || isDecimalDigit(name.front())) name.insert(0, "_");
    if (std::ranges::find(reserved, name) != reserved.end()) name += '_';
    return name;
}

}  // namespace graphstep
