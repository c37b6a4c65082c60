#include "core/ir/attribute.h"

#include "core/base/number_text.h"
#include "core/ir/error.h"
#include "core/ir/graph.h"

#include <fmt/format.h>

#include <cmath>

namespace graphstep {
namespace {

std::string_view trimmedOf(std::string_view text, std::string_view characters) {
    const auto first = text.find_first_not_of(characters);
    return first == text.npos ? std::string_view() : text.substr(first, text.find_last_not_of(characters) + 1 - first);
}

template <class Number>
std::optional<Number> parsedNumber(std::string_view text) {
    text = trimmedOf(text, " \t\r\n");
    if (text.ends_with('L')) text.remove_suffix(1);  // Python 2 wrote long integers so.
    return numberSpelled<Number>(text);
}

Error notOfKind(const AttributeValue& value, std::string_view kind) {
    return Error("expected {}, not '{}'", kind, textOf(value));
}

/// Floats in files are mostly single precision, whose shortest spelling is the one that was typed.
std::string realText(double value) {
    const auto single = static_cast<float>(value);
    return single == value ? fmt::format("{}", single) : fmt::format("{}", value);
}

/// A few bytes of a file can stand for a tensor of any size, and parameters are read as it opens.
Tensor loadedParameter(const Weight& weight) {
    constexpr std::int64_t mostParameterElements = 1 << 22;
    if (const std::int64_t count = elementCount(weight.extents); count > mostParameterElements)
        throw Error("it has {} elements; the limit for a parameter is {}", count, mostParameterElements);
    return weight.load();
}

struct AttributePrinter {
    std::string operator()(std::monostate) const { return "None"; }
    std::string operator()(bool value) const { return value ? "True" : "False"; }
    std::string operator()(std::int64_t value) const { return std::to_string(value); }
    std::string operator()(double value) const { return realText(value); }
    std::string operator()(const std::string& value) const { return value; }
    std::string operator()(DType value) const { return std::string(nameOf(value)); }
    std::string operator()(const WeightPtr& value) const {
        return fmt::format("{} {}", nameOf(value->dtype), extentsText(value->extents));
    }
    std::string operator()(const Region& value) const {
        return fmt::format("graph of {} nodes", value.graph->nodeCount());
    }
    template <class T>
    std::string operator()(const std::vector<T>& items) const {
        Strings words;
        for (const T& item : items) words.push_back((*this)(item));
        return fmt::format("({}{})", fmt::join(words, ", "), items.size() == 1 ? "," : "");
    }
};

}  // namespace

std::string textOf(const AttributeValue& value) {
    return std::visit(AttributePrinter(), value);
}

std::string briefTextOf(const AttributeValue& value) {
    constexpr std::size_t longestShown = 32;
    const auto numbers = [](const auto& list) {
        const auto [least, most] = std::ranges::minmax(list);
        return fmt::format("{} numbers from {} to {}", list.size(), AttributePrinter()(least),
                           AttributePrinter()(most));
    };
    if (const auto* list = std::get_if<Ints>(&value); list && list->size() > longestShown) return numbers(*list);
    if (const auto* list = std::get_if<Reals>(&value); list && list->size() > longestShown) return numbers(*list);
    if (const auto* list = std::get_if<Strings>(&value); list && list->size() > longestShown)
        return fmt::format("{} strings, such as {}", list->size(), list->front());
    return textOf(value);
}

bool toBool(const AttributeValue& value) {
    if (const auto* text = std::get_if<std::string>(&value)) {
        std::string word(trimmedOf(*text, " "));
        for (char& letter : word) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
        if (word == "true" || word == "false") return word == "true";
        if (!parsedNumber<double>(word)) throw notOfKind(value, "true or false");
    }
    // Runtimes differ on any other number: some ask whether it is 1, and some whether it is not 0.
    const std::int64_t number = toInteger(value);
    if (number != 0 && number != 1) throw notOfKind(value, "0 or 1");
    return number == 1;
}

std::int64_t toInteger(const AttributeValue& value) {
    if (const auto* integer = std::get_if<std::int64_t>(&value)) return *integer;
    if (const auto* flag = std::get_if<bool>(&value)) return *flag ? 1 : 0;
    std::optional<double> real;
    if (const auto* text = std::get_if<std::string>(&value)) {
        if (const auto integer = parsedNumber<std::int64_t>(*text)) return *integer;
        real = parsedNumber<double>(*text);
    } else if (const auto* number = std::get_if<double>(&value)) {
        real = *number;
    } else if (const auto* weight = std::get_if<WeightPtr>(&value); weight && elementCount((*weight)->extents) == 1) {
        return (*weight)->load().integers().front();
    }
    if (!real || *real != std::floor(*real) || std::abs(*real) >= 0x1p63) throw notOfKind(value, "an integer");
    return static_cast<std::int64_t>(*real);
}

double toReal(const AttributeValue& value) {
    if (const auto* real = std::get_if<double>(&value)) return *real;
    if (const auto* integer = std::get_if<std::int64_t>(&value)) return static_cast<double>(*integer);
    if (const auto* text = std::get_if<std::string>(&value))
        if (const auto real = parsedNumber<double>(*text)) return *real;
    if (const auto* weight = std::get_if<WeightPtr>(&value); weight && elementCount((*weight)->extents) == 1)
        return (*weight)->load().reals().front();
    throw notOfKind(value, "a number");
}

std::string toText(const AttributeValue& value) {
    if (const auto* text = std::get_if<std::string>(&value)) return *text;
    throw notOfKind(value, "text");
}

Strings toTexts(const AttributeValue& value) {
    if (const auto* texts = std::get_if<Strings>(&value)) return *texts;
    if (std::holds_alternative<WeightPtr>(value) || std::holds_alternative<Region>(value))
        throw notOfKind(value, "a list");
    const std::string whole = textOf(value);
    std::string_view rest = trimmedOf(whole, " \t()[]");
    Strings items;
    while (!rest.empty()) {
        const auto comma = std::min(rest.find(','), rest.size());
        items.emplace_back(trimmedOf(rest.substr(0, comma), " \t'\""));
        rest = trimmedOf(rest.substr(std::min(comma + 1, rest.size())), " \t");
    }
    return items;
}

Ints toIntegers(const AttributeValue& value) {
    if (const auto* integers = std::get_if<Ints>(&value)) return *integers;
    if (const auto* weight = std::get_if<WeightPtr>(&value)) return loadedParameter(**weight).integers();
    Ints result;
    for (const std::string& item : toTexts(value)) result.push_back(toInteger(item));
    return result;
}

Reals toReals(const AttributeValue& value) {
    if (const auto* reals = std::get_if<Reals>(&value)) return *reals;
    if (const auto* real = std::get_if<double>(&value)) return {*real};
    if (const auto* weight = std::get_if<WeightPtr>(&value)) return loadedParameter(**weight).reals();
    Reals result;
    for (const std::string& item : toTexts(value)) result.push_back(toReal(item));
    return result;
}

Tensor toTensor(const AttributeValue& value) {
    if (const auto* weight = std::get_if<WeightPtr>(&value)) return loadedParameter(**weight);
    if (const auto* integer = std::get_if<std::int64_t>(&value)) return Tensor::scalar(*integer);
    if (const auto* real = std::get_if<double>(&value)) return Tensor::scalar(*real);
    if (const auto* flag = std::get_if<bool>(&value)) return Tensor::scalar(*flag);
    if (const auto* integers = std::get_if<Ints>(&value)) return Tensor::list(*integers);
    if (const auto* reals = std::get_if<Reals>(&value)) return Tensor::list(*reals);
    const bool whole = std::ranges::all_of(
        toTexts(value), [](const std::string& item) { return parsedNumber<std::int64_t>(item).has_value(); });
    Tensor list = whole ? Tensor::list(toIntegers(value)) : Tensor::list(toReals(value));
    const auto* text = std::get_if<std::string>(&value);
    return text && parsedNumber<double>(*text) ? list.reshaped({}) : list;
}

}  // namespace graphstep
