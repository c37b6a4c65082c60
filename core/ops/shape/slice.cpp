#include "core/ops/shape/slice.h"

#include "core/ops/movement.h"

#include "core/ops/lowering.h"
#include <limits>

namespace graphstep {
namespace {

/// Exporters write an open bound as the extreme of int32 or of int64.
constexpr std::int64_t openBound = std::numeric_limits<std::int32_t>::max();

bool isOpenEnd(const Size& bound) {
    return bound.constant() == openBound || bound.constant() == std::numeric_limits<std::int64_t>::max();
}

Size firstPosition(const Size& extent, const Size& start, bool isForward) {
    return isForward && start.constant() == 0 ? Size(0)
                                              : clampedBound(start, extent, 0, isForward ? extent : extent - 1);
}

Size lengthToEnd(const Size& extent, const Size& start, const Size& end, const Size& step) {
    if (step.constant() == 0) throw Error("the step must not be 0");
    const auto isForward = isAtMost(0, step.dim());
    if (!isForward) return {};
    const Size last = *isForward ? extent : extent - 1;
    const Size before = *isForward ? 0 : -1;
    const Size to = isOpenEnd(end) ? (*isForward ? last : before) : clampedBound(end, extent, before, last);
    return stepsBetween(firstPosition(extent, start, *isForward), to, step, *isForward, extent);
}

Size lengthThatFits(Inference& facts, const Size& extent, const Size& start, const Size& size) {
    facts.requireAtMost(0, start, "the slice starts inside the tensor");
    if (size.constant() == -1) return extent - start;
    // A size that is computed might yet be -1.
    facts.requireAtMost(0, size, "a size is not negative");
    facts.requireAtMost(start + size, extent, "the slice must fit in the tensor");
    return size;
}

}  // namespace

Size clampedBound(const Size& bound, const Size& extent, const Size& first, const Size& last) {
    if (!extent.constant() && bound.constant() >= openBound) return last;
    if (!extent.constant() && bound.constant().value_or(0) <= -openBound) return min(first, last);
    const auto isForward = isAtMost(0, bound.dim());
    Size position = bound;
    if (isForward == false) position = extent + bound;
    // The factor is 1 for a negative bound and 0 for any other.
    if (!isForward) position = bound + extent * min(max(0 - bound, 0), 1);
    if (isAtMost(first.dim(), position.dim()) != true) position = max(position, first);
    return isAtMost(position.dim(), last.dim()) == true ? position : min(position, last);
}

Size stepsBetween(const Size& from, const Size& to, const Size& step, bool isForward, const Size& extent) {
    Size distance = isForward ? to - from : from - to;
    // An expression may look as though it could be negative, but a whole axis never is.
    if (distance.dim() != extent.dim() && isAtMost(0, distance.dim()) != true) distance = max(distance, 0);
    const Size stride = isForward ? step : 0 - max(step, -std::numeric_limits<std::int64_t>::max());
    return stride.constant() == 1 ? distance : ceilDiv(distance, stride);
}

void Slice::infer(Inference& facts) const {
    const Port data = facts.input(0);
    const Port result = facts.output();
    facts.sameType({data, result});
    const auto from = facts.operand(starts).integers();
    const auto to = facts.operand(sizes.present() ? sizes : ends).integers();
    if (sizes.present() && (from || to))
        facts.setRank(data, static_cast<int>((from ? from : to)->size()), "each axis has a start and a size");
    const auto rank = facts.commonRank({data, result}, "slicing keeps the rank");
    if (!rank || !from || !to) return;
    const auto named = axes.present() ? facts.operand(axes).constants() : firstIntegers(std::ssize(*from));
    const auto by = steps.present() ? facts.operand(steps).integers() : Sizes(from->size(), 1);
    if (!named || !by) return;
    if (to->size() != from->size() || named->size() != from->size() || by->size() != from->size())
        throw Error("there are {} starts, {} ends, {} axes and {} steps", from->size(), to->size(), named->size(),
                    by->size());

    const std::vector<int> sliced = resolvedAxes(*named, *rank);
    equateOtherAxes(facts, data, result, sliced);
    for (std::size_t i = 0; i < sliced.size(); ++i) {
        const Size extent = data[sliced[i]];
        if (sizes.present())
            facts.equate(result[sliced[i]], lengthThatFits(facts, extent, (*from)[i], (*to)[i]),
                         "the slice's size is given, and -1 runs to the end");
        else if ((*from)[i].known() && (*to)[i].known() && (*by)[i].known())
            facts.equate(result[sliced[i]], lengthToEnd(extent, (*from)[i], (*to)[i], (*by)[i]),
                         "the slice runs from its start to its end");
        else if (extent.known())
            leaveToData(facts, result[sliced[i]], fmt::format("slice{}", sliced[i]),
                        "the bounds are known only in a run");
    }
    facts.movesContents({0});
}

LayoutAnswer Slice::under(const LayoutQuestion& question) const {
    Slice moved = *this;
    if (!sizes.present()) {
        const auto count = question.operand(starts).count().constant();
        std::optional<Ints> named = question.integers(axes);
        if (!axes.present() && count && *count <= maxRank) named = firstIntegers(*count);
        if (!named) return LayoutAnswer::refusal("slices axes that are not known before it runs");
        if (const Ints places = question.moved(*named); places != *named) moved.axes = Operand(places);
    } else if (question.change.changes()) {
        for (Operand* list : {&moved.starts, &moved.sizes}) {
            const auto entries = question.integers(*list);
            if (!entries || entries->size() != question.rank())
                return LayoutAnswer::refusal("takes a slice that is not known before it runs");
            *list = Operand(question.permutation().apply(*entries));
        }
    }
    return question.dataFollows(makeOperator(std::move(moved)), "slices the same axes, wherever they are");
}

OperatorPtr Slice::canonical(const PortFacts& ports) const {
    const auto& shape = ports.input(0).shape;
    const auto from = ports.integers(starts);
    const auto to = ports.integers(sizes.present() ? sizes : ends);
    if (!shape || !from || !to || to->size() != from->size()) return nullptr;
    const auto named = axes.present() ? ports.integers(axes) : firstIntegers(std::ssize(*from));
    const auto by = steps.present() ? ports.integers(steps) : Ints(from->size(), 1);
    if (!named || !by || named->size() != from->size() || by->size() != from->size()) return nullptr;
    const std::vector<int> resolved = resolvedAxes(*named, static_cast<int>(shape->size()));
    Ints cutAxes;
    Ints begins;
    Ints stops;
    Ints strides;
    for (int axis = 0; axis < shape->size(); ++axis) {
        const std::size_t at = std::ranges::find(resolved, axis) - resolved.begin();
        if (at == resolved.size()) continue;
        std::int64_t begin = (*from)[at];
        std::int64_t end = (*to)[at];
        if (sizes.present()) end = end == -1 ? INT64_MAX : (Dim(begin) + end).constant().value_or(INT64_MAX);
        if (const auto extent = (*shape)[axis].constant(); extent && (*by)[at] > 0) {
            for (std::int64_t* bound : {&begin, &end})
                *bound = std::clamp<std::int64_t>(*bound < 0 ? *bound + *extent : *bound, 0, *extent);
            end = std::max(begin, end) == *extent ? INT64_MAX : std::max(begin, end);
        }
        if (begin == 0 && end == INT64_MAX && (*by)[at] == 1) continue;
        cutAxes.push_back(axis);
        begins.push_back(begin);
        stops.push_back(end);
        strides.push_back((*by)[at]);
    }
    if (cutAxes.empty())
        return makeOperator(Slice{Operand(Ints{0}), Operand(Ints{INT64_MAX}), Operand(Ints{0}), Operand(Ints{1})});
    return makeOperator(Slice{Operand(begins), Operand(stops), Operand(cutAxes), Operand(strides)});
}

void Slice::lower(Lowering& lowering) const {
    if (!starts.literal() || !ends.literal() || !axes.literal() || !steps.literal()) return;
    const Shape& shape = lowering.shape(lowering.input(0));
    const std::vector<int> cut = resolvedAxes(axes.literal().integers(), static_cast<int>(shape.size()));
    Ints first(shape.size());
    Ints counts(shape.size(), -1);
    for (std::size_t at = 0; at < cut.size(); ++at) {
        const std::int64_t begin = starts.literal().integers().at(at);
        const std::int64_t end = ends.literal().integers().at(at);
        const std::int64_t last = end == INT64_MAX ? begin : end;
        if (steps.literal().integers().at(at) != 1 || begin < 0 || last < begin ||
            isAtMost(last, shape[cut[at]]) != true)
            return;
        first[cut[at]] = begin;
        counts[cut[at]] = end == INT64_MAX ? -1 : end - begin;
    }
    lowering.replaceWith(makeOperator(Slice{.starts = Operand(first), .sizes = Operand(counts)}));
}

void Slice::run(Execution& io) const {
    const Tensor& data = io.input(0);
    const Extents box = io.outputExtents();
    const Ints from = io.operand(starts).integers();
    const Ints named = axes.present() ? io.operand(axes).integers() : firstIntegers(std::ssize(from));
    const Ints by = steps.present() ? io.operand(steps).integers() : Ints(from.size(), 1);
    Ints strides = stridesOf(data.extents());
    std::int64_t offset = 0;
    for (std::size_t i = 0; i < named.size(); ++i) {
        const int axis = Axis(named[i]).resolve(data.rank());
        offset += firstPosition(data.extents()[axis], from[i], by[i] > 0).constant().value() * strides[axis];
        if (box[axis] > 1) strides[axis] *= by[i];
    }
    moveBox(io, box, offset, strides);
}

void Reverse::infer(Inference& facts) const {
    facts.sameType(facts.ports());
    facts.sameShape(facts.ports(), "elements only change places");
    if (const auto named = facts.operand(axes).constants(); named && facts.input(0).rank())
        resolvedAxes(*named, *facts.input(0).rank());
    facts.movesContents({0});
}

LayoutAnswer Reverse::under(const LayoutQuestion& question) const {
    const auto named = question.integers(axes);
    if (!named) return LayoutAnswer::refusal("reverses axes that are not known before it runs");
    const Ints places = question.moved(*named);
    return question.dataFollows(makeOperator(places == *named ? *this : Reverse{Operand(places)}),
                                "reverses the same axes, wherever they are");
}

void Reverse::run(Execution& io) const {
    const Extents& extents = io.input(0).extents();
    Ints strides = stridesOf(extents);
    std::int64_t offset = 0;
    for (const int axis : resolvedAxes(io.operand(axes).integers(), io.input(0).rank())) {
        offset += (extents[axis] - 1) * strides[axis];
        strides[axis] = -strides[axis];
    }
    moveBox(io, extents, offset, strides);
}

}  // namespace graphstep
