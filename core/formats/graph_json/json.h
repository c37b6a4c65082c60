#pragma once

#include "core/ir/error.h"

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace graphstep::graph_json {

/// A JSON value that knows its place in the file, so that every complaint about it can say where.
class Json {
public:
    enum class Kind { Null, Bool, Integer, Real, Text, List, Object };

    Json() = default;
    explicit Json(Kind kind) : m_kind(kind) {}
    Json(std::int64_t number) : m_kind(Kind::Integer), m_integer(number) {}
    Json(std::string text) : m_kind(Kind::Text), m_text(std::move(text)) {}
    static Json ofBool(bool value);
    /// Must be finite.
    static Json ofReal(double value);
    template <class Item>
    static Json listOf(const std::vector<Item>& items) {
        Json list(Kind::List);
        for (const Item& item : items) list.add(item);
        return list;
    }
    /// Throws Error for a syntax error and for a key that an object has twice.
    static Json parse(std::string_view text);

    Kind kind() const { return m_kind; }
    bool is(Kind kind) const { return m_kind == kind; }
    bool empty() const { return m_items.empty(); }
    /// Its name in the object that holds it.
    const std::string& key() const { return m_key; }
    /// The bytes of text that a parsed list or object took.
    std::size_t length() const { return m_length; }

    /// Each throws Error if the value is of another kind.
    bool boolean() const;
    std::int64_t integer() const;
    double real() const;
    const std::string& text() const;
    const std::vector<Json>& items() const;
    const std::vector<Json>& members() const;
    /// Null if there is no such member.
    const Json* find(std::string_view key) const;
    const Json& operator[](std::string_view key) const;
    /// None if there is no such member.
    const std::vector<Json>& itemsAt(std::string_view key) const;
    const std::vector<Json>& membersAt(std::string_view key) const;
    std::string textAt(std::string_view key, std::string fallback = {}) const;
    /// `keys` is a list such as "name, op". A "comment" is always allowed.
    void allowOnly(std::string_view keys) const;

    /// "line 3, column 7: " and the cause.
    Error error(std::string_view cause) const;
    Error expected(std::string_view what) const;
    /// Adds this place to an Error that `action` throws.
    template <class Action>
    auto blamed(const Action& action) const {
        try {
            return action();
        } catch (const Error& cause) {
            throw placed(cause);
        }
    }

    Json& add(Json item);
    Json& add(std::string key, Json member);
    /// Leaves out a null, and an empty text, list or object.
    Json& addIfAny(std::string key, Json member);
    /// A line for each node, input and the like. Throws Error for text that is not UTF-8.
    std::string dump() const;

private:
    friend class JsonBuilder;

    Error placed(const Error& cause) const;
    bool holdsGraph() const;
    void dump(std::string& out, int indent, bool spread) const;

    Kind m_kind = Kind::Null;
    int m_line = 0;
    int m_column = 0;
    std::int64_t m_integer = 0;
    double m_real = 0;
    std::size_t m_length = 0;
    std::string m_key;
    std::string m_text;
    std::vector<Json> m_items;
    /// The positions of a parsed object's members, in the order of their keys.
    std::vector<std::uint32_t> m_byKey;
};

}  // namespace graphstep::graph_json
