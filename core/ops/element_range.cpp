#include "core/ops/element_range.h"

#include "core/ops/generate/range.h"
#include "core/ops/math/cast.h"
#include "core/ops/math/elementwise.h"
#include "core/ops/shape/concat.h"
#include "core/ops/shape/expand.h"
#include "core/ops/shape/identity.h"
#include "core/ops/shape/reshape.h"
#include "core/ops/shape/reshape_like.h"
#include "core/ops/shape/slice.h"
#include "core/ops/shape/squeeze.h"
#include "core/ops/shape/transpose.h"

namespace graphstep {
namespace {

using MaybeRange = std::optional<ElementRange>;

MaybeRange rangeFromTo(Dim least, Dim greatest) {
    if (!least.known() || !greatest.known()) return std::nullopt;
    return ElementRange{std::move(least), std::move(greatest)};
}

MaybeRange rangeOfBoth(const MaybeRange& a, const MaybeRange& b) {
    return a && b ? rangeFromTo(min(a->least, b->least), max(a->greatest, b->greatest)) : std::nullopt;
}

/// Of the elements that are known. Nothing if none is.
MaybeRange rangeOfElements(std::span<const Element> elements) {
    MaybeRange range;
    for (const Element& element : elements)
        if (const MaybeRange one = rangeFromTo(element.integer(), element.integer()))
            range = range ? rangeOfBoth(range, one) : one;
    return range;
}

/// The elements that are known or followed, unless they are too many to read on each call of a kernel.
std::vector<Element> listedIndices(const Port& port) {
    const Tensor* exact = port.fact().exact();
    if (!port.fact().contents || (exact && exact->count() > maxFoldedElements)) return {};
    if (!exact) return *port.elements();
    std::vector<Element> elements;
    for (const std::int64_t index : exact->integers()) elements.push_back({index});
    return elements;
}

template <class... Families>
bool isAnyFamily(const Operator& op) {
    return (... || op.as<Families>());
}

MaybeRange rangeOfSteps(const Range& op, Inference& facts) {
    const MaybeRange start = elementRangeOf(facts.operand(op.start));
    const MaybeRange limit = elementRangeOf(facts.operand(op.limit));
    const MaybeRange delta = elementRangeOf(facts.operand(op.delta));
    if (!start || !limit || !delta) return std::nullopt;
    const Dim& first = start->least;
    const Dim& step = delta->least;
    const Dim last = first + (ceilDiv(limit->least - first, step) - 1) * step;
    const auto rises = isAtMost(0, step);
    return !rises ? std::nullopt : *rises ? rangeFromTo(first, last) : rangeFromTo(last, first);
}

/// Whether a broadcast pairs each element of one with each of the other, so that their extremes meet.
bool pairsAllElements(const Port& a, const Port& b) {
    if (!a.rank() || !b.rank()) return false;
    for (int back = 1; back <= std::min(*a.rank(), *b.rank()); ++back)
        if (a[-back].constant() != 1 && b[-back].constant() != 1) return false;
    return true;
}

MaybeRange rangeOfArithmetic(const Elementwise& op, Inference& facts) {
    using enum BinaryFunction;
    if (op.broadcasting != Broadcasting::Mutual || op.scalar || op.average || op.activation ||
        facts.inputCount() != 2 || !pairsAllElements(facts.input(0), facts.input(1)))
        return std::nullopt;
    const MaybeRange a = elementRangeOf(facts.input(0));
    const MaybeRange b = a ? elementRangeOf(facts.input(1)) : std::nullopt;
    if (!b) return std::nullopt;
    const auto scaledBy = [&](const Dim& factor) {
        const Dim one = a->least * factor;
        const Dim other = a->greatest * factor;
        return rangeFromTo(min(one, other), max(one, other));
    };
    switch (op.function) {
    case Add: return rangeFromTo(a->least + b->least, a->greatest + b->greatest);
    case Sub: return rangeFromTo(a->least - b->greatest, a->greatest - b->least);
    case Mul: return rangeOfBoth(scaledBy(b->least), scaledBy(b->greatest));
    case Min: return rangeFromTo(min(a->least, b->least), min(a->greatest, b->greatest));
    case Max: return rangeFromTo(max(a->least, b->least), max(a->greatest, b->greatest));
    default: return std::nullopt;
    }
}

MaybeRange rangeOfJoined(Inference& facts) {
    constexpr int mostParts = 16;
    MaybeRange range;
    for (int index = 0; index < facts.inputCount() && facts.inputCount() <= mostParts; ++index) {
        const Port part = facts.input(index);
        if (isAtMost(1, part.fact().count()) != true) return std::nullopt;
        range = index == 0 ? elementRangeOf(part) : rangeOfBoth(range, elementRangeOf(part));
    }
    return range;
}

void requireRangeInside(Inference& facts, const Port& indices, const MaybeRange& range, const Size& extent) {
    if (!range || !extent.known() || !indices.rank()) return;
    constexpr std::string_view reason = "the axis must be long enough for the indices";
    for (const Size& reach : {Size(range->greatest) + 1, 0 - Size(range->least)}) {
        Dim needed = reach.dim();
        // This reports an overflow.
        if (!needed.known()) facts.requireAtMost(reach, extent, reason);
        if (isAtMost(needed, 0) == true || isAtMost(needed, extent.dim()) == true) continue;
        // Where there is no index, any axis is long enough.
        for (const Dim& size : *indices.fact().shape)
            if (isAtMost(1, size) != true) needed = min(needed, extent.dim() + size);
        if (needed.known()) facts.requireAtMost(needed, extent, reason);
    }
}

}  // namespace

std::optional<ElementRange> elementRangeOf(const Port& port) {
    if (port.fact().range) return *port.fact().range;
    if (isFloat(port.dtype())) return std::nullopt;
    const std::vector<Element> elements = listedIndices(port);
    return std::ranges::all_of(elements, &Element::known) ? rangeOfElements(elements) : std::nullopt;
}

std::optional<ElementRange> resultRangeOf(const Operator& op, Inference& facts) {
    if (const auto* range = op.as<Range>()) return rangeOfSteps(*range, facts);
    if (const auto* arithmetic = op.as<Elementwise>()) return rangeOfArithmetic(*arithmetic, facts);
    if (const auto* concat = op.as<Concat>(); concat && !concat->activation) return rangeOfJoined(facts);
    const auto* cast = op.as<Cast>();
    const bool keepsEveryValue =
        (cast && !cast->reinterprets) ||
        isAnyFamily<Identity, Reshape, ReshapeLike, Flatten, Squeeze, Unsqueeze, Transpose, Reverse, Expand, Tile>(op);
    return keepsEveryValue ? elementRangeOf(facts.input(0)) : std::nullopt;
}

void requireIndicesInside(Inference& facts, const Port& indices, const Size& extent) {
    // A run comes this way for every gather, so numbers take a short path.
    if (const Tensor* exact = indices.fact().exact()) {
        if (exact->count() == 0 || exact->count() > maxFoldedElements) return;
        const auto [least, greatest] = std::ranges::minmax(exact->integers());
        return requireRangeInside(facts, indices, ElementRange{least, greatest}, extent);
    }
    const auto& range = indices.fact().range;
    requireRangeInside(facts, indices, range ? *range : rangeOfElements(listedIndices(indices)), extent);
}

void requireCoordinatesInside(Inference& facts, const Port& indices, CoordinateAxis along, const Sizes& extents) {
    if (extents.empty()) return;
    const std::vector<Element> elements = listedIndices(indices);
    if (elements.empty()) {
        // Which coordinate is the greatest is not known, but it must fit the longest axis.
        Size longest = extents.front();
        for (const Size& extent : std::span(extents).subspan(1)) longest = max(longest, extent);
        return requireIndicesInside(facts, indices, longest);
    }
    const std::size_t lists = elements.size() / extents.size();
    for (std::size_t axis = 0; axis < extents.size(); ++axis) {
        std::vector<Element> own;
        own.reserve(lists);
        for (std::size_t list = 0; list < lists; ++list)
            own.push_back(elements[along == CoordinateAxis::Last ? list * extents.size() + axis : axis * lists + list]);
        requireRangeInside(facts, indices, rangeOfElements(own), extents[axis]);
    }
}

}  // namespace graphstep
