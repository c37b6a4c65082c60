#pragma once

#include <concepts>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace graphstep {

/// Writes one JSON object as it goes, so that keys keep the graph's order and a report on 20,000 tensors needs no
/// tree. The outermost object is open from the start.
class JsonWriter {
public:
    JsonWriter& key(std::string_view name);
    JsonWriter& beginObject() { return begin('{', '}'); }
    JsonWriter& beginArray() { return begin('[', ']'); }
    JsonWriter& end();

    JsonWriter& null() { return literal("null"); }
    /// Bytes that are not UTF-8 become U+FFFD.
    JsonWriter& value(std::string_view text);
    JsonWriter& value(const std::vector<std::string>& texts);
    /// NaN and the infinities become null.
    JsonWriter& value(double number);
    template <std::integral T>
    JsonWriter& value(T number) {
        if constexpr (std::same_as<T, bool>)
            return literal(number ? "true" : "false");
        else
            return literal(std::to_string(number));
    }
    template <class T>
    JsonWriter& field(std::string_view name, const T& content) {
        return key(name).value(content);
    }

    /// Closes what is still open. Empty if nothing was written.
    std::string finish();

private:
    JsonWriter& begin(char opener, char closer);
    JsonWriter& literal(std::string_view text);
    void separate();
    void newLine();

    std::string m_text = "{";
    std::string m_closers = "}";
    bool m_first = true;
    bool m_afterKey = false;
};

}  // namespace graphstep
