#include "core/ops/shape/strided_slice.h"

#include "core/ops/lowering.h"
#include "core/ops/movement.h"
#include "core/ops/shape/concat.h"
#include "core/ops/shape/slice.h"
#include "core/ops/shape/squeeze.h"

namespace graphstep {
namespace {

/// What one entry of the lists is, or one axis that no entry names.
struct Subscript {
    enum class Kind { Range, Index, Whole, NewAxis, Ellipsis };

    Kind kind = Kind::Whole;
    int entry = 0;
};

constexpr std::size_t mostSubscripts = 63;

bool maskHas(std::int64_t mask, int entry) {
    return ((mask >> entry) & 1) != 0;
}

Subscript::Kind kindOfEntry(const StridedSlice& op, int entry) {
    using enum Subscript::Kind;
    if (maskHas(op.ellipsisMask, entry)) return Ellipsis;
    if (maskHas(op.newAxisMask, entry)) return NewAxis;
    return maskHas(op.indexMask, entry) ? Index : Range;
}

/// One for each axis of the input and each new axis, in order.
std::vector<Subscript> subscriptsOf(const StridedSlice& op, std::size_t entries, int rank) {
    using enum Subscript::Kind;
    if (entries > mostSubscripts) throw Error("it has {} subscripts; the limit is {}", entries, mostSubscripts);
    std::vector<Subscript> subscripts;
    std::optional<int> ellipsis;
    int named = 0;
    for (int entry = 0; entry < entries; ++entry) {
        const Subscript::Kind kind = kindOfEntry(op, entry);
        if (kind == Ellipsis && ellipsis) throw Error("only one subscript can be an ellipsis");
        if (kind == Ellipsis)
            ellipsis = entry;
        else
            subscripts.push_back({kind, entry});
        if (kind == Range || kind == Index) ++named;
    }
    if (named > rank) throw Error("it slices {} axes, but the tensor has {}", named, rank);
    subscripts.insert(ellipsis ? subscripts.begin() + *ellipsis : subscripts.end(), rank - named, Subscript());
    return subscripts;
}

struct SubscriptLists {
    Sizes starts;
    Sizes ends;
    Sizes steps;
};

/// The first position and the length of a range. Unknown while a bound that matters is.
std::pair<Size, Size> rangeOf(const StridedSlice& op, const SubscriptLists& lists, int entry, const Size& extent) {
    const Size& step = lists.steps[entry];
    if (step.constant() == 0) throw Error("the step must not be 0");
    const bool openStart = maskHas(op.openStartMask, entry);
    const bool openEnd = maskHas(op.openEndMask, entry);
    if (openStart && openEnd && step.constant() == 1) return {0, extent};
    const auto isForward = step.known() ? isAtMost(0, step.dim()) : std::nullopt;
    const Size& start = lists.starts[entry];
    const Size end = op.relativeEnds ? start + lists.ends[entry] : lists.ends[entry];
    if (!isForward || (!openStart && !start.known()) || (!openEnd && !end.known())) return {};
    const Size first = *isForward ? 0 : -1;
    const Size last = *isForward ? extent : extent - 1;
    Size from = *isForward ? first : last;
    if (!openStart && !(*isForward && start.constant() == 0)) from = clampedBound(start, extent, first, last);
    const Size to = openEnd ? (*isForward ? last : first) : clampedBound(end, extent, first, last);
    return {from, stepsBetween(from, to, step, *isForward, extent)};
}

Sizes sizesOfList(const Tensor& list) {
    const Ints integers = list.integers();
    return {integers.begin(), integers.end()};
}

}  // namespace

void StridedSlice::infer(Inference& facts) const {
    const Port data = facts.input(0);
    facts.sameType({data, facts.output()});
    const auto from = facts.operand(starts).integers();
    const auto to = facts.operand(ends).integers();
    const auto by = facts.operand(steps).integers();
    if (!data.rank() || !from || !to || !by) return;
    if (to->size() != from->size() || by->size() != from->size())
        throw Error("there are {} starts, {} ends and {} steps", from->size(), to->size(), by->size());
    const std::vector<Subscript> subscripts = subscriptsOf(*this, from->size(), *data.rank());
    const auto dropped = std::ranges::count(subscripts, Subscript::Kind::Index, &Subscript::kind);
    const Port result = facts.output();
    facts.setRank(result, static_cast<int>(std::ssize(subscripts) - dropped), "each index drops an axis");
    const SubscriptLists lists{*from, *to, *by};
    int axis = 0;
    int place = 0;
    for (const auto& [kind, entry] : subscripts) {
        if (kind == Subscript::Kind::NewAxis) {
            facts.equate(result[place++], 1, "a new axis has size 1");
            continue;
        }
        const Size extent = data[axis++];
        if (kind == Subscript::Kind::Whole) {
            facts.equate(result[place++], extent, "the other axes keep their sizes");
        } else if (kind == Subscript::Kind::Range) {
            facts.equate(result[place++], rangeOf(*this, lists, entry, extent).second,
                         "the slice runs from its start to its end");
        } else if (const auto index = lists.starts[entry].constant()) {
            const Size needed = *index < 0 ? 0 - lists.starts[entry] : lists.starts[entry] + 1;
            if (isAtMost(needed.dim(), extent.dim()) == false)
                facts.requireAtMost(needed, extent, "the axis must be long enough for the index");
        }
    }
    facts.movesContents({0});
}

LayoutAnswer StridedSlice::under(const LayoutQuestion& question) const {
    const auto entries = question.operand(starts).count().constant();
    if (!entries) return LayoutAnswer::refusal("slices axes that are not known before it runs");
    const std::vector<Subscript> subscripts = subscriptsOf(*this, *entries, question.rank());
    if (subscripts.size() != question.rank()) return LayoutAnswer::refusal("adds axes");
    std::string dropped;
    for (int axis = 0; axis < question.rank(); ++axis)
        if (subscripts[axis].kind == Subscript::Kind::Index) dropped += question.letter(Axis(axis));

    StridedSlice moved = *this;
    if (question.change.changes()) {
        const auto from = question.integers(starts);
        const auto to = question.integers(ends);
        const auto by = question.integers(steps);
        if (!from || !to || !by || to->size() != *entries || by->size() != *entries)
            return LayoutAnswer::refusal("has bounds that are not known before it runs");
        Ints newStarts;
        Ints newEnds;
        Ints newSteps;
        moved = {.relativeEnds = relativeEnds};
        for (const auto& [kind, entry] : question.permutation().apply(subscripts)) {
            const bool whole = kind == Subscript::Kind::Whole;
            const std::int64_t bit = std::int64_t{1} << newStarts.size();
            newStarts.push_back(whole ? 0 : (*from)[entry]);
            newEnds.push_back(whole ? 0 : (*to)[entry]);
            newSteps.push_back(whole ? 1 : (*by)[entry]);
            if (whole || maskHas(openStartMask, entry)) moved.openStartMask |= bit;
            if (whole || maskHas(openEndMask, entry)) moved.openEndMask |= bit;
            if (kind == Subscript::Kind::Index) moved.indexMask |= bit;
        }
        moved.starts = Operand(newStarts);
        moved.ends = Operand(newEnds);
        moved.steps = Operand(newSteps);
    }
    const LayoutChange result{question.change.from.without(dropped), question.change.to.without(dropped)};
    return {makeOperator(std::move(moved)), {question.change}, {result}, "slices the same axes, wherever they are"};
}

void StridedSlice::run(Execution& io) const {
    const Tensor& data = io.input(0);
    const SubscriptLists lists{sizesOfList(io.operand(starts)), sizesOfList(io.operand(ends)),
                               sizesOfList(io.operand(steps))};
    Extents box = data.extents();
    Ints strides = stridesOf(box);
    std::int64_t offset = 0;
    int axis = 0;
    for (const auto& [kind, entry] : subscriptsOf(*this, lists.starts.size(), data.rank())) {
        if (kind == Subscript::Kind::Index) {
            offset += checkedIndex(lists.starts[entry].constant().value(), std::exchange(box[axis], 1)) * strides[axis];
        } else if (kind == Subscript::Kind::Range) {
            const auto [start, length] = rangeOf(*this, lists, entry, box[axis]);
            if (!start.constant() || !length.constant()) throw Error("the bounds of axis {} are too large", axis);
            offset += *start.constant() * strides[axis];
            box[axis] = *length.constant();
            if (box[axis] > 1) strides[axis] *= lists.steps[entry].constant().value();
        }
        if (kind != Subscript::Kind::NewAxis) ++axis;
    }
    moveBox(io, box, offset, strides);
}

std::string StridedSlice::summary(const PortFacts& ports) const {
    const auto from = ports.integers(starts);
    const auto to = ports.integers(ends);
    const auto by = ports.integers(steps);
    if (!from || !to || !by || to->size() != from->size() || by->size() != from->size() || from->size() > 6) return {};
    std::string text;
    for (int entry = 0; entry < from->size(); ++entry) {
        if (entry > 0) text += ',';
        switch (kindOfEntry(*this, entry)) {
        case Subscript::Kind::Ellipsis: text += "…"; break;
        case Subscript::Kind::NewAxis: text += "new"; break;
        case Subscript::Kind::Index: text += std::to_string((*from)[entry]); break;
        default:
            text += (maskHas(openStartMask, entry) ? "" : std::to_string((*from)[entry])) + ':';
            if (!maskHas(openEndMask, entry)) text += (relativeEnds ? "+" : "") + std::to_string((*to)[entry]);
            if ((*by)[entry] != 1) text += ':' + std::to_string((*by)[entry]);
        }
    }
    return '[' + text + ']';
}

void StridedSlice::lower(Lowering& lowering) const {
    using enum Subscript::Kind;
    const auto by = lowering.ports().integers(steps);
    if (!by) throw Error("its steps must be constants");
    const auto bound = [&](const Operand& list, int entry) {
        return lowering.slice(lowering.cast(lowering.operand(list), DType::Int64), Axis(0), entry, entry + 1);
    };
    const auto fixed = [&](std::int64_t value) { return lowering.constant(Tensor::list(Ints{value})); };
    ValueId result = lowering.input(0);
    std::vector<ValueId> from;
    std::vector<ValueId> to;
    Ints cut;
    Ints strides;
    Ints dropped;
    Ints added;
    int axis = 0;
    for (const auto& [kind, entry] : subscriptsOf(*this, by->size(), lowering.rank(result))) {
        if (kind == NewAxis) {
            added.push_back(axis - std::ssize(dropped) + std::ssize(added));
            continue;
        }
        const bool openStart = kind == Range && maskHas(openStartMask, entry);
        const bool openEnd = kind == Range && maskHas(openEndMask, entry);
        if (kind == Index) {
            from.push_back(bound(starts, entry));
            to.push_back(
                lowering.add(Where{}, {lowering.binary(BinaryFunction::Equal, from.back(), -1.0), fixed(INT64_MAX),
                                       lowering.binary(BinaryFunction::Add, from.back(), 1.0)}));
            dropped.push_back(axis);
        } else if (kind == Range && !(openStart && openEnd && (*by)[entry] == 1)) {
            const bool isForward = (*by)[entry] > 0;
            from.push_back(openStart ? fixed(isForward ? 0 : -1) : bound(starts, entry));
            to.push_back(openEnd ? fixed(isForward ? INT64_MAX : -INT64_MAX) : bound(ends, entry));
            // A backward slice from before the first element is empty here, while Slice would start at that element.
            const Tensor* start = lowering.fact(from.back()).exact();
            const auto extent = lowering.shape(result)[axis].constant();
            if (!isForward && start && extent && start->integers()[0] < -*extent) {
                from.back() = to.back() = fixed(0);
            } else if (relativeEnds && !openEnd) {
                to.back() = lowering.binary(BinaryFunction::Add, to.back(), bound(starts, entry));
            }
        }
        if (cut.size() < from.size()) {
            cut.push_back(axis);
            strides.push_back(kind == Index ? 1 : (*by)[entry]);
        }
        ++axis;
    }
    const auto joined = [&](const std::vector<ValueId>& pieces) {
        return lowering.asOperand(pieces.size() == 1 ? pieces.front() : lowering.add(Concat{}, pieces));
    };
    if (!cut.empty()) result = lowering.add(Slice{joined(from), joined(to), Operand(cut), Operand(strides)}, {result});
    if (!dropped.empty()) result = lowering.add(Squeeze{Operand(dropped)}, {result});
    lowering.setOutput(0, added.empty() ? result : lowering.add(Unsqueeze{Operand(added)}, {result}));
}

}  // namespace graphstep
