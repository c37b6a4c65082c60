#include "core/runtime/typed_values.h"

#include "core/base/number_text.h"
#include "core/ir/error.h"
#include "core/kernels/statistics.h"

#include <cctype>
#include <charconv>
#include <cmath>

namespace graphstep {
namespace {

double typedNumber(std::string_view word) {
    if (word == "true" || word == "false") return word == "true" ? 1 : 0;
    if (const auto number = numberSpelled<double>(word)) return *number;
    throw Error("'{}' is not a number", word);
}

Extents extentsForTyped(const Fact& fact, std::int64_t count) {
    if (!fact.shape) return {count};
    Extents extents;
    std::optional<std::size_t> lastOpen;
    for (const Dim& dim : *fact.shape) {
        if (!dim.constant()) lastOpen = extents.size();
        extents.push_back(dim.constant().value_or(1));
    }
    const std::int64_t fixed = elementCount(extents);
    if (count == 1 || count == fixed) return extents;
    if (!lastOpen || fixed == 0 || count % fixed != 0)
        throw Error("{} numbers do not fill {}; type one for all, or {}{}", count, fact.displayShape(),
                    lastOpen ? "a multiple of " : "", fixed);
    extents[*lastOpen] = count / fixed;
    return extents;
}

}  // namespace

Reals numbersIn(std::string_view text) {
    constexpr std::string_view separators = " \t\r\n,;[]()";
    Reals numbers;
    for (std::size_t start = text.find_first_not_of(separators); start != std::string_view::npos;) {
        const std::size_t end = text.find_first_of(separators, start);
        numbers.push_back(typedNumber(text.substr(start, end - start)));
        start = text.find_first_not_of(separators, end);
    }
    return numbers;
}

Tensor typedTensor(std::string_view text, const Fact& fact) {
    if (fact.sequence || fact.dtype == DType::String) throw Error("strings and sequences cannot be typed");
    const Reals numbers = numbersIn(text);
    if (numbers.empty()) throw Error("no number was typed");
    const Extents extents = extentsForTyped(fact, std::ssize(numbers));
    const Tensor typed =
        convertedExactly(Tensor::list(numbers), fact.dtype == DType::Unknown ? DType::Float32 : fact.dtype);
    if (numbers.size() > 1) return typed.reshaped(extents);
    Tensor filled = Tensor::allocate(typed.dtype(), extents);
    const std::span<const std::byte> element = typed.bytes();
    const std::span<std::byte> bytes = filled.writableBytes();
    for (std::size_t index = 0; index < bytes.size(); ++index) bytes[index] = element[index % element.size()];
    return filled;
}

Tensor convertedExactly(const Tensor& tensor, DType dtype) {
    if (dtype == DType::Unknown || dtype == tensor.dtype()) return tensor;
    Tensor result = tensor.cast(dtype);
    if (!isFloat(dtype) && kernels::difference(result.view(), tensor.view(), 0, 0).mismatches > 0)
        throw Error("it holds {} values that {} cannot", nameOf(tensor.dtype()), nameOf(dtype));
    return result;
}

std::int64_t byteCountIn(std::string_view text) {
    double number = -1;
    const char* const end = text.data() + text.size();
    std::string unit;
    for (const char* letter = std::from_chars(text.data(), end, number).ptr; letter != end; ++letter)
        if (*letter != ' ') unit += static_cast<char>(std::toupper(static_cast<unsigned char>(*letter)));
    const std::size_t power = unit.empty() ? 0 : std::string_view("BKMGT").find(unit.front());
    const bool known = power != std::string_view::npos &&
                       (unit.size() <= 1 || (power > 0 && (unit.substr(1) == "B" || unit.substr(1) == "IB")));
    const double bytes = known ? std::ldexp(number, 10 * static_cast<int>(power)) : -1;
    if (std::isnan(bytes) || bytes < 0 || bytes > 0x1p62) throw Error("expected a size such as 512M or 2G");
    return static_cast<std::int64_t>(bytes);
}

}  // namespace graphstep
