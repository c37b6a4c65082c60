#include "app/commands/json_writer.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <cmath>

namespace graphstep {
namespace {

/// Deeper items share a line, which gives each tensor or step one of its own.
constexpr std::size_t deepestOwnLine = 2;

}  // namespace

void JsonWriter::newLine() {
    m_text += '\n';
    m_text.append(2 * m_closers.size(), ' ');
}

void JsonWriter::separate() {
    if (std::exchange(m_afterKey, false)) return;
    const bool first = std::exchange(m_first, false);
    if (!first) m_text += ',';
    if (m_closers.size() <= deepestOwnLine)
        newLine();
    else if (!first)
        m_text += ' ';
}

JsonWriter& JsonWriter::literal(std::string_view text) {
    separate();
    m_text += text;
    return *this;
}

JsonWriter& JsonWriter::key(std::string_view name) {
    value(name);
    m_text += ": ";
    m_afterKey = true;
    return *this;
}

JsonWriter& JsonWriter::begin(char opener, char closer) {
    literal({&opener, 1});
    m_closers += closer;
    m_first = true;
    return *this;
}

JsonWriter& JsonWriter::end() {
    const char closer = m_closers.back();
    m_closers.pop_back();
    if (!std::exchange(m_first, false) && m_closers.size() < deepestOwnLine) newLine();
    m_text += closer;
    return *this;
}

JsonWriter& JsonWriter::value(std::string_view text) {
    const auto plain = [](char letter) { return letter >= ' ' && letter <= '~' && letter != '"' && letter != '\\'; };
    if (!std::ranges::all_of(text, plain))
        return literal(nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace));
    literal("\"");
    m_text += text;
    m_text += '"';
    return *this;
}

JsonWriter& JsonWriter::value(const std::vector<std::string>& texts) {
    beginArray();
    for (const std::string& text : texts) value(text);
    return end();
}

JsonWriter& JsonWriter::value(double number) {
    return std::isfinite(number) ? literal(fmt::format("{}", number)) : null();
}

std::string JsonWriter::finish() {
    if (m_text == "{") return {};
    if (m_afterKey) null();
    while (!m_closers.empty()) end();
    return std::move(m_text) + '\n';
}

}  // namespace graphstep
