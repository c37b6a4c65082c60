#include "app/commands/report.h"

#include <algorithm>

namespace graphstep {
namespace {

/// One long name does not push every row's next column off the screen.
constexpr std::size_t widestAlignedCell = 56;

/// In a terminal, where an East Asian letter takes two columns. fmt tells that only by how much it pads.
std::size_t displayWidth(std::string_view text) {
    return 2 * text.size() - fmt::formatted_size("{:<{}}", text, text.size());
}

}  // namespace

std::string printable(std::string_view text) {
    std::string result;
    for (std::size_t index = 0; index < text.size(); ++index) {
        const auto byte = static_cast<unsigned char>(text[index]);
        const bool wideControl = byte == 0xC2 && index + 1 < text.size() && (text[index + 1] & 0xE0) == 0x80;
        if (wideControl) ++index;
        if (wideControl || byte < ' ' || byte == 0x7F)
            result += fmt::format("\\x{:02x}", static_cast<unsigned char>(text[index]));
        else
            result += text[index];
    }
    return result;
}

void Report::defineShortNames() {
    Table rows;
    for (const auto& [name, size] : notation.abbreviations())
        if (m_text.find(name) != std::string::npos) rows.push_back({name, "= " + size.display()});
    section("Sizes", rows);
}

void Report::addLine(std::string_view text) {
    m_text += printable(notation.renamed(text.substr(0, text.find_last_not_of(' ') + 1)));
    m_text += '\n';
}

void Report::heading(std::string_view title) {
    if (!m_text.empty()) m_text += '\n';
    addLine(title);
}

void Report::table(Table rows) {
    for (auto& row : rows)
        for (std::string& cell : row) cell = notation.renamed(cell);
    std::vector<std::size_t> widths;
    for (const auto& row : rows) {
        widths.resize(std::max(widths.size(), row.size()));
        for (std::size_t column = 0; column + 1 < row.size(); ++column)
            widths[column] = std::max(widths[column], std::min(displayWidth(row[column]), widestAlignedCell));
    }
    for (const auto& row : rows) {
        std::string text;
        for (std::size_t column = 0; column < row.size(); ++column) {
            if (widths[column] == 0 && row[column].empty()) continue;
            text += "  " + row[column];
            text.append(widths[column] - std::min(widths[column], displayWidth(row[column])), ' ');
        }
        addLine(text);
    }
}

void Report::section(std::string_view title, const Table& rows) {
    if (rows.empty()) return;
    heading(title);
    table(rows);
}

}  // namespace graphstep
