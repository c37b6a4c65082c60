#include "core/ir/notation.h"

#include <algorithm>
#include <cctype>

namespace graphstep {
namespace {

bool isSymbolLetter(char letter) {
    return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_';
}

/// Whether a symbol ends at a place. Its name may hold any script, so it is looked for and not cut out.
bool standsAlone(std::string_view text, std::size_t start, std::size_t end) {
    return (start == 0 || !isSymbolLetter(text[start - 1])) && (end == text.size() || !isSymbolLetter(text[end]));
}

}  // namespace

void Notation::abbreviate(const Dim& size) {
    constexpr std::string_view subscripts[] = {"₀", "₁", "₂", "₃", "₄", "₅", "₆", "₇", "₈", "₉"};
    std::string name = "s";
    for (const char digit : std::to_string(m_abbreviations.size() + 1)) name += subscripts[digit - '0'];
    m_abbreviations.push_back({std::move(name), size});
}

std::string Notation::symbolShownAs(const std::string& name) const {
    const auto found = std::ranges::find_if(m_shown, [&](const auto& entry) { return entry.second == name; });
    return found == m_shown.end() ? name : found->first;
}

std::string Notation::text(const Dim& size) const {
    if (size.constant()) return size.display();
    const auto found = std::ranges::find(m_abbreviations, size, &Abbreviation::size);
    return found == m_abbreviations.end() ? inFull(size) : found->name;
}

std::string Notation::renamed(std::string_view message) const {
    std::string text(message);
    for (const auto& [symbol, shown] : m_shown)
        for (std::size_t at = text.find(symbol); at != std::string::npos; at = text.find(symbol, at + 1))
            if (standsAlone(text, at, at + symbol.size())) text.replace(at, symbol.size(), shown);
    return text;
}

Sentence Notation::applied(const Sentence& sentence) const {
    Sentence result;
    for (Sentence::Part part : sentence.parts()) {
        const auto named = std::ranges::find(m_abbreviations, part.size, &Abbreviation::size);
        if (named != m_abbreviations.end())
            part.text = named->name;
        else if (!part.node && !part.value)
            part.text = renamed(part.text);
        result << std::move(part);
    }
    return result;
}

StepText Notation::applied(StepText text) const {
    text.title = applied(text.title);
    text.detail = applied(text.detail);
    for (StepTable& table : text.tables)
        for (std::vector<Sentence>& row : table.rows)
            for (Sentence& cell : row) cell = applied(cell);
    return text;
}

}  // namespace graphstep
