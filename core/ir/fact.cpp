#include "core/ir/fact.h"

#include <fmt/format.h>

#include <cmath>

namespace graphstep {
namespace {

template <class T>
bool samePointee(const std::shared_ptr<const T>& a, const std::shared_ptr<const T>& b) {
    return a == b || (a && b && *a == *b);
}

using SizeWriter = std::function<std::string(const Dim&)>;

std::string shapeIn(const Fact& fact, const SizeWriter& alone, const SizeWriter& asFactor) {
    if (fact.sequence)
        return fmt::format("sequence of {} × [{}]", asFactor(fact.sequence->length),
                           shapeIn(fact.sequence->common, alone, asFactor));
    if (!fact.shape) return "?";
    if (fact.shape->empty()) return "scalar";
    if (fact.shape->size() == 1) return fact.shape->front().known() ? alone(fact.shape->front()) : "[?]";
    std::vector<std::string> words;
    for (const Dim& dim : *fact.shape) words.push_back(asFactor(dim));
    return fmt::format("{}", fmt::join(words, "×"));
}

}  // namespace

Element Element::ofReal(double value) {
    constexpr double limit = 0x1p62;
    for (std::int64_t denominator = 1; denominator < limit; denominator *= 2) {
        const double numerator = value * static_cast<double>(denominator);
        if (!(std::abs(numerator) < limit)) break;
        if (numerator == std::floor(numerator)) return {static_cast<std::int64_t>(numerator), denominator};
    }
    return {};
}

std::string Element::text() const {
    if (!known()) return "?";
    if (denominator == Dim(1)) return numerator.display();
    if (numerator.constant() && denominator.constant())
        return fmt::format("{:g}", static_cast<double>(*numerator.constant()) / *denominator.constant());
    return numerator.displayAsFactor() + "/" + denominator.displayAsFactor();
}

std::vector<Element> Contents::elements() const {
    if (!exact) return symbolic;
    std::vector<Element> result;
    if (isFloat(exact.dtype()))
        for (const double value : exact.reals()) result.push_back(Element::ofReal(value));
    else if (isInteger(exact.dtype()) || exact.dtype() == DType::Bool)
        for (const std::int64_t value : exact.integers())
            result.push_back({value < 0 && exact.dtype() == DType::UInt64 ? Dim() : Dim(value)});
    else
        result.resize(exact.count());
    return result;
}

std::string Contents::text() const {
    constexpr std::size_t shown = 12;
    std::vector<std::string> words;
    if (exact && isFloat(exact.dtype()))
        for (const double value : exact.reals()) words.push_back(fmt::format("{:g}", value));
    else
        for (const Element& element : elements()) words.push_back(element.text());
    if (words.size() > shown) {
        words.resize(shown);
        words.emplace_back("…");
    }
    return fmt::format("[{}]", fmt::join(words, ", "));
}

Fact Fact::of(DType dtype, const Extents& extents) {
    return {dtype, Shape(extents.begin(), extents.end())};
}

Fact Fact::of(const Tensor& tensor) {
    if (!tensor.isSequence()) {
        Fact fact = of(tensor.dtype(), tensor.extents());
        fact.contents = std::make_shared<const Contents>(Contents{tensor});
        return fact;
    }
    SequenceFact sequence{tensor.count(), {tensor.dtype()}};
    for (const Tensor& item : tensor.items()) {
        sequence.items.push_back(of(item.dtype(), item.extents()));
        sequence.common =
            sequence.items.size() == 1 ? sequence.items[0] : agreement(sequence.common, sequence.items.back());
    }
    return {.dtype = tensor.dtype(), .sequence = std::make_shared<const SequenceFact>(std::move(sequence))};
}

std::optional<int> Fact::rank() const {
    return shape ? std::optional(static_cast<int>(shape->size())) : std::nullopt;
}

bool Fact::shapeKnown() const {
    return shape && std::ranges::all_of(*shape, &Dim::known);
}

std::optional<Extents> Fact::extents() const {
    if (!shape) return std::nullopt;
    Extents result;
    result.reserve(shape->size());
    for (const Dim& dim : *shape) {
        if (!dim.constant()) return std::nullopt;
        result.push_back(*dim.constant());
    }
    return result;
}

Dim Fact::count() const {
    if (!shape) return {};
    Dim product = 1;
    for (const Dim& dim : *shape) product = product * dim;
    return product;
}

Dim Fact::byteCount() const {
    return bitSize(dtype) == 0 ? Dim() : ceilDiv(count() * bitSize(dtype), 8);
}

std::string Fact::displayShape() const {
    return shapeIn(*this, &Dim::display, &Dim::displayAsFactor);
}

std::string Fact::shapeText() const {
    return shapeIn(*this, &Dim::text, [](const Dim& dim) {
        const std::string text = dim.text();
        return text.find(' ') == std::string::npos ? text : fmt::format("({})", text);
    });
}

bool Fact::operator==(const Fact& other) const {
    return dtype == other.dtype && shape == other.shape && samePointee(contents, other.contents) &&
           samePointee(sequence, other.sequence) && samePointee(range, other.range);
}

Fact agreement(const Fact& a, const Fact& b) {
    const auto agreed = [](const Dim& x, const Dim& y) { return compare(x, y) == Comparison::Equal ? x : Dim(); };
    Fact result{a.dtype == b.dtype ? a.dtype : DType::Unknown};
    if (a.shape && a.rank() == b.rank()) {
        result.shape.emplace();
        std::ranges::transform(*a.shape, *b.shape, std::back_inserter(*result.shape), agreed);
    }
    if (a.shape == b.shape && samePointee(a.contents, b.contents)) result.contents = a.contents;
    if (samePointee(a.range, b.range)) result.range = a.range;
    if (a.sequence && b.sequence) {
        const SequenceFact& first = *a.sequence;
        const SequenceFact& second = *b.sequence;
        SequenceFact both{agreed(first.length, second.length), agreement(first.common, second.common)};
        if (first.length == Dim(0)) both.common = second.common;
        if (second.length == Dim(0)) both.common = first.common;
        if (first.items.size() == second.items.size())
            std::ranges::transform(first.items, second.items, std::back_inserter(both.items), agreement);
        result.sequence = std::make_shared<const SequenceFact>(std::move(both));
    }
    return result;
}

}  // namespace graphstep
