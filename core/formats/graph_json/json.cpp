#include "core/formats/graph_json/json.h"

#include "core/base/limits.h"

#include <nlohmann/json.hpp>

#include <cmath>
#include <numeric>
#include <sstream>

namespace graphstep::graph_json {

/// Receives the parser's events. A token begins at the first character after the last one that is no separator.
class JsonBuilder {
public:
    explicit JsonBuilder(std::string_view text) : m_text(text), m_stream(std::string(text)) {}

    Json build() {
        nlohmann::json::sax_parse(m_stream, this);
        return std::move(m_root);
    }

    bool null() { return add({}); }
    bool boolean(bool value) { return add(Json::ofBool(value)); }
    bool number_integer(std::int64_t value) { return add(value); }
    bool number_unsigned(std::uint64_t value) {
        return add(value > INT64_MAX ? Json::ofReal(static_cast<double>(value))
                                     : Json(static_cast<std::int64_t>(value)));
    }
    bool number_float(double value, const std::string&) { return add(Json::ofReal(value)); }
    bool string(std::string& value) { return add(std::move(value)); }
    static bool binary(nlohmann::json::binary_t&) { return false; }
    bool start_object(std::size_t) { return add(Json(Json::Kind::Object)); }
    bool start_array(std::size_t) { return add(Json(Json::Kind::List)); }
    bool key(std::string& name) {
        m_key = std::move(name);
        m_tokenEnd = consumed();
        return true;
    }
    bool end_array() {
        m_tokenEnd = consumed();
        m_open.back().value->m_length = m_tokenEnd - m_open.back().start;
        m_open.pop_back();
        return true;
    }
    bool end_object() {
        Json& object = *m_open.back().value;
        const auto keyAt = [&](std::uint32_t position) -> const std::string& { return object.m_items[position].m_key; };
        object.m_byKey.resize(object.m_items.size());
        std::iota(object.m_byKey.begin(), object.m_byKey.end(), 0);
        std::ranges::sort(object.m_byKey, {}, keyAt);
        if (const auto twice = std::ranges::adjacent_find(object.m_byKey, {}, keyAt); twice != object.m_byKey.end())
            throw object.m_items[std::max(twice[0], twice[1])].error(
                fmt::format("the key '{}' is given twice", keyAt(*twice)));
        return end_array();
    }
    bool parse_error(std::size_t position, const std::string&, const nlohmann::json::exception& error) {
        constexpr std::size_t longestCause = 200;
        Json place;
        locate(place, std::min(std::max<std::size_t>(position, 1) - 1, m_text.size()));
        if (position > m_text.size()) throw place.error("truncated: the JSON ends before it is complete");
        const std::string_view rest = m_text.substr(m_counted);
        if (rest.starts_with("NaN") || rest.starts_with("Infinity"))
            throw place.error(R"(invalid JSON: it has no NaN or Infinity; write "nan" or "inf" in quotes)");
        const std::string_view message = error.what();
        const auto cut = message.find(" - ");
        throw place.error(
            fmt::format("invalid JSON: {}", message.substr(cut == message.npos ? 0 : cut + 3, longestCause)));
    }

private:
    struct Container {
        Json* value;
        std::size_t start;
    };

    std::size_t consumed() { return m_text.size() - std::max<std::streamsize>(0, m_stream.rdbuf()->in_avail()); }

    void locate(Json& value, std::size_t offset) {
        for (; m_counted < offset; ++m_counted)
            if (m_text[m_counted] == '\n') {
                ++m_line;
                m_lineStart = m_counted + 1;
            }
        value.m_line = m_line;
        value.m_column = static_cast<int>(m_counted - m_lineStart) + 1;
    }

    bool add(Json value) {
        locate(value, std::min(m_text.find_first_not_of(" \t\r\n,:", m_tokenEnd), m_text.size()));
        m_tokenEnd = consumed();
        value.m_key = std::exchange(m_key, {});
        Json& placed =
            m_open.empty() ? m_root = std::move(value) : m_open.back().value->m_items.emplace_back(std::move(value));
        if (placed.is(Json::Kind::List) || placed.is(Json::Kind::Object)) m_open.push_back({&placed, m_counted});
        return true;
    }

    std::string_view m_text;
    std::istringstream m_stream;
    Json m_root;
    std::vector<Container> m_open;
    std::string m_key;
    std::size_t m_tokenEnd = 0;
    std::size_t m_counted = 0;
    std::size_t m_lineStart = 0;
    int m_line = 1;
};

namespace {

const std::vector<Json> noJsonItems;

std::string quotedJson(const std::string& text) {
    try {
        return nlohmann::json(text).dump();
    } catch (const nlohmann::json::exception&) {
        throw Error("JSON cannot hold the text {}, which is not UTF-8",
                    nlohmann::json(text.substr(0, 60)).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace));
    }
}

}  // namespace

Json Json::ofBool(bool value) {
    Json json(Kind::Bool);
    json.m_integer = value ? 1 : 0;
    return json;
}

Json Json::ofReal(double value) {
    Json json(Kind::Real);
    json.m_real = value;
    return json;
}

Json Json::parse(std::string_view text) {
    requireJsonWithinLimits(text);
    return JsonBuilder(text).build();
}

bool Json::boolean() const {
    if (!is(Kind::Bool)) throw expected("true or false");
    return m_integer != 0;
}

std::int64_t Json::integer() const {
    constexpr double largestExact = 0x1p53;
    if (is(Kind::Real) && m_real == std::floor(m_real) && std::abs(m_real) <= largestExact)
        return static_cast<std::int64_t>(m_real);
    if (!is(Kind::Integer)) throw expected("a whole number");
    return m_integer;
}

double Json::real() const {
    if (!is(Kind::Real) && !is(Kind::Integer)) throw expected("a number");
    return is(Kind::Real) ? m_real : static_cast<double>(m_integer);
}

const std::string& Json::text() const {
    if (!is(Kind::Text)) throw expected("text");
    return m_text;
}

const std::vector<Json>& Json::items() const {
    if (!is(Kind::List)) throw expected("a list");
    return m_items;
}

const std::vector<Json>& Json::members() const {
    if (!is(Kind::Object)) throw expected("an object");
    return m_items;
}

const Json* Json::find(std::string_view key) const {
    if (m_byKey.size() == members().size()) {
        const auto keyAt = [&](std::uint32_t position) { return std::string_view(m_items[position].m_key); };
        const auto found = std::ranges::lower_bound(m_byKey, key, {}, keyAt);
        return found != m_byKey.end() && keyAt(*found) == key ? &m_items[*found] : nullptr;
    }
    const auto found = std::ranges::find(m_items, key, &Json::m_key);
    return found == m_items.end() ? nullptr : &*found;
}

const Json& Json::operator[](std::string_view key) const {
    if (const Json* member = find(key)) return *member;
    throw error(fmt::format("expected the key '{}' in this object", key));
}

const std::vector<Json>& Json::itemsAt(std::string_view key) const {
    return find(key) ? find(key)->items() : noJsonItems;
}

const std::vector<Json>& Json::membersAt(std::string_view key) const {
    return find(key) ? find(key)->members() : noJsonItems;
}

std::string Json::textAt(std::string_view key, std::string fallback) const {
    return find(key) ? find(key)->text() : std::move(fallback);
}

void Json::allowOnly(std::string_view keys) const {
    const std::string allowed = fmt::format(" {}, comment,", keys);
    for (const Json& member : members())
        if (member.m_key.find(' ') != std::string::npos || allowed.find(" " + member.m_key + ",") == std::string::npos)
            throw member.error(fmt::format("unknown key '{}'; expected one of {}", member.m_key, keys));
}

Error Json::error(std::string_view cause) const {
    return Error("line {}, column {}: {}", m_line, m_column, cause);
}

Error Json::expected(std::string_view what) const {
    constexpr std::size_t longestShown = 60;
    const std::string found = is(Kind::List)                 ? "a list"
                              : is(Kind::Object)             ? "an object"
                              : m_text.size() > longestShown ? "text"
                                                             : dump();
    return error(fmt::format("expected {}{}, not {}", what, m_key.empty() ? "" : " for '" + m_key + "'", found));
}

Error Json::placed(const Error& cause) const {
    return std::string_view(cause.what()).starts_with("line ") ? cause : error(cause.what());
}

Json& Json::add(Json item) {
    m_items.push_back(std::move(item));
    return *this;
}

Json& Json::add(std::string key, Json member) {
    member.m_key = std::move(key);
    return add(std::move(member));
}

Json& Json::addIfAny(std::string key, Json member) {
    const bool scalar = member.is(Kind::Bool) || member.is(Kind::Integer) || member.is(Kind::Real);
    return scalar || !member.m_items.empty() || !member.m_text.empty() ? add(std::move(key), std::move(member)) : *this;
}

bool Json::holdsGraph() const {
    return std::ranges::any_of(m_items, [](const Json& item) { return item.m_key == "nodes" || item.holdsGraph(); });
}

std::string Json::dump() const {
    std::string out;
    dump(out, 0, true);
    return out;
}

void Json::dump(std::string& out, int indent, bool spread) const {
    switch (m_kind) {
    case Kind::Null: out += "null"; return;
    case Kind::Bool: out += m_integer != 0 ? "true" : "false"; return;
    case Kind::Integer: out += std::to_string(m_integer); return;
    case Kind::Real: out += nlohmann::json(m_real).dump(); return;
    case Kind::Text: out += quotedJson(m_text); return;
    default: break;
    }
    const bool isGraph = indent == 0 || (is(Kind::Object) && find("nodes"));
    spread = !empty() && (spread || holdsGraph());
    out += is(Kind::List) ? '[' : '{';
    for (const Json& item : m_items) {
        if (&item != m_items.data()) out += spread ? "," : ", ";
        if (spread) out += "\n" + std::string(indent + 2, ' ');
        if (is(Kind::Object)) out += quotedJson(item.m_key) + ": ";
        item.dump(out, indent + 2, isGraph && !item.empty() && item.m_items.front().is(Kind::Object));
    }
    if (spread) out += "\n" + std::string(indent, ' ');
    out += is(Kind::List) ? ']' : '}';
}

}  // namespace graphstep::graph_json
