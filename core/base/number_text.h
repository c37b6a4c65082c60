#pragma once

#include <charconv>
#include <optional>
#include <string_view>

namespace graphstep {

/// The number that all of the text spells, which may start with a plus sign.
template <class Number>
std::optional<Number> numberSpelled(std::string_view text) {
    if (text.starts_with('+')) text.remove_prefix(1);
    Number number{};
    const auto [end, failure] = std::from_chars(text.data(), text.data() + text.size(), number);
    return failure == std::errc() && end == text.data() + text.size() ? std::optional(number) : std::nullopt;
}

}  // namespace graphstep
