#pragma once

#include "app/commands/json_writer.h"

#include "core/ir/dim/quantity_text.h"
#include "core/ir/notation.h"
#include <fmt/format.h>

namespace graphstep {

/// Spells out control characters, so that a model's text cannot steer the terminal.
std::string printable(std::string_view text);

/// What a subcommand prints: lines and tables for people, or `json` for programs.
class Report {
public:
    using Table = std::vector<std::vector<std::string>>;

    template <class... Args>
    void line(fmt::format_string<Args...> format, Args&&... args) {
        addLine(fmt::format(format, std::forward<Args>(args)...));
    }
    /// After an empty line, unless it comes first.
    void heading(std::string_view title);
    /// Indented, in aligned columns.
    void table(Table rows);
    /// Nothing if there are no rows.
    void section(std::string_view title, const Table& rows);

    /// Says what each short name that the text has used stands for.
    void defineShortNames();

    const std::string& text() const { return m_text; }

    JsonWriter json;
    Notation notation;  ///< Renames the symbols in every line.

private:
    void addLine(std::string_view text);

    std::string m_text;
};

}  // namespace graphstep
