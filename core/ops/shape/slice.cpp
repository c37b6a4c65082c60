#include "core/ops/shape/slice.h"

#include "core/ops/movement.h"

#include "core/ops/index/gather.h"
#include "core/ops/lowering.h"
#include "core/ops/shape/concat.h"
#include "core/ops/shape/strided_slice.h"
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

/// The same cut by starts and sizes, if it is known to fit.
std::optional<Slice> asBox(const Slice& op, const Shape& shape) {
    if (!op.starts.literal() || !op.ends.literal() || !op.axes.literal() || !op.steps.literal()) return std::nullopt;
    const std::vector<int> cut = resolvedAxes(op.axes.literal().integers(), static_cast<int>(shape.size()));
    Ints first(shape.size());
    Ints counts(shape.size(), -1);
    for (std::size_t at = 0; at < cut.size(); ++at) {
        const std::int64_t begin = op.starts.literal().integers().at(at);
        const std::int64_t end = op.ends.literal().integers().at(at);
        const std::int64_t last = end == INT64_MAX ? begin : end;
        if (op.steps.literal().integers().at(at) != 1 || begin < 0 || last < begin ||
            isAtMost(last, shape[cut[at]]) != true)
            return std::nullopt;
        first[cut[at]] = begin;
        counts[cut[at]] = end == INT64_MAX ? -1 : end - begin;
    }
    // Accelerators take only sizes that are spelled out.
    for (std::size_t axis = 0; axis < shape.size(); ++axis)
        if (counts[axis] < 0 && shape[axis].constant()) counts[axis] = *shape[axis].constant() - first[axis];
    return Slice{.starts = Operand(first), .sizes = Operand(counts)};
}

ValueId withinInt32(Lowering& lowering, ValueId list) {
    const auto& contents = lowering.fact(list).contents;
    const auto fits = [](const Element& each) {
        const std::int64_t number = each.integer().constant().value_or(0);
        return each.known() && number >= -INT32_MAX && number <= INT32_MAX;
    };
    if (lowering.dtype(list) != DType::Int32 && !(contents && std::ranges::all_of(contents->elements(), fits)))
        list = lowering.binary(BinaryFunction::Min, lowering.binary(BinaryFunction::Max, list, -INT32_MAX), INT32_MAX);
    return lowering.cast(list, DType::Int32);
}

ValueId asSubscripts(const Slice& op, Lowering& lowering) {
    const PortFacts& ports = lowering.ports();
    const int rank = lowering.rank(lowering.input(0));
    const auto count = ports.operand(op.starts).count().constant();
    const auto named = op.axes.present() ? ports.integers(op.axes) : firstIntegers(count.value_or(0));
    const auto by = op.steps.present() ? ports.integers(op.steps) : Ints(count.value_or(0), 1);
    if (!count || !named || !by) throw Error("its axes and steps must be constants");
    const std::vector<int> cut = resolvedAxes(*named, rank);
    const auto stops = ports.integers(op.ends);

    // An axis that is not cut picks the 0 that follows the bounds.
    Ints picks(rank, *count);
    Ints strides(rank, 1);
    const std::int64_t allAxes = (std::int64_t{1} << rank) - 1;
    StridedSlice result{.openStartMask = allAxes, .openEndMask = allAxes};
    for (int at = 0; at < cut.size(); ++at) {
        const std::int64_t bit = std::int64_t{1} << cut[at];
        picks[cut[at]] = at;
        strides[cut[at]] = std::clamp<std::int64_t>(by->at(at), -INT32_MAX, INT32_MAX);
        result.openStartMask &= ~bit;
        const bool isOpen = stops && (by->at(at) > 0 ? stops->at(at) >= INT32_MAX : stops->at(at) <= -INT32_MAX);
        if (!isOpen) result.openEndMask &= ~bit;
    }
    const auto forEveryAxis = [&](const Operand& bounds) {
        const ValueId list = withinInt32(lowering, lowering.operand(bounds));
        const ValueId padded = lowering.add(Concat{}, {list, lowering.constant(Tensor::zeros(DType::Int32, {1}))});
        return lowering.asOperand(lowering.add(Gather{}, {padded, lowering.integers(picks)}));
    };
    result.starts = forEveryAxis(op.starts);
    result.ends = forEveryAxis(op.ends);
    result.steps = Operand(strides);
    return lowering.spell(result, {lowering.input(0)});
}

ValueId withEndsForSizes(const Slice& op, Lowering& lowering) {
    const ValueId starts = lowering.cast(lowering.operand(op.starts), DType::Int64);
    const ValueId sizes = lowering.cast(lowering.operand(op.sizes), DType::Int64);
    const ValueId ends =
        lowering.add(Where{}, {lowering.binary(BinaryFunction::Less, sizes, 0.0), lowering.number(INT32_MAX, sizes),
                               lowering.binary(BinaryFunction::Add, starts, sizes)});
    return lowering.add(Slice{lowering.asOperand(starts), lowering.asOperand(ends)}, {lowering.input(0)});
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
        if (const auto extent = (*shape)[axis].constant(); extent && (*by)[at] < 0) begin = std::max(begin, -*extent);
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
    if (sizes.present()) return lowering.setOutput(0, withEndsForSizes(*this, lowering));
    if (const auto box = asBox(*this, lowering.shape(lowering.input(0))); box && lowering.offer())
        return lowering.setOutput(0, lowering.spell(*box, {lowering.input(0)}));
    lowering.setOutput(0, asSubscripts(*this, lowering));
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

void Reverse::lower(Lowering& lowering) const {
    const auto listed = lowering.ports().integers(axes);
    if (!listed) return;
    const auto each = [&](std::int64_t value) { return Operand(Ints(listed->size(), value)); };
    lowering.setOutput(0, listed->empty() ? lowering.input(0)
                                          : lowering.add(Slice{each(-1), each(-INT64_MAX), Operand(*listed), each(-1)},
                                                         {lowering.input(0)}));
}

}  // namespace graphstep
