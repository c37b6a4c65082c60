#include "core/ops/shape/pad.h"

#include "core/ops/index/gather.h"
#include "core/ops/layers.h"
#include "core/ops/lowering.h"
#include "core/ops/movement.h"
#include "core/ops/shape/slice.h"

namespace graphstep {
namespace {

/// Where in `pads` the amounts for the i-th of `count` axes are.
std::pair<std::size_t, std::size_t> padPlaces(const Pad& pad, std::size_t i, std::size_t count) {
    return pad.paired ? std::pair(2 * i, 2 * i + 1) : std::pair(i, i + count);
}

/// The element that a position shows, counted like it from the first of `extent` elements.
std::int64_t borderSource(Pad::Mode mode, std::int64_t position, std::int64_t extent) {
    if (mode == Pad::Mode::Edge || extent == 1) return std::clamp<std::int64_t>(position, 0, extent - 1);
    const std::int64_t period = mode == Pad::Mode::Wrap      ? extent
                                : mode == Pad::Mode::Reflect ? 2 * extent - 2
                                                             : 2 * extent;
    const std::int64_t phase = (position % period + period) % period;
    return phase < extent ? phase : period - phase - (mode == Pad::Mode::Symmetric ? 1 : 0);
}

/// Negative amounts crop first, and the border then repeats what is left.
Ints borderSources(Pad::Mode mode, std::int64_t extent, std::int64_t before, std::int64_t padded) {
    if (padded == 0) return {};
    const std::int64_t first = before < 0 ? -std::max(before, -extent) : 0;
    const std::int64_t border = std::max<std::int64_t>(before, 0);
    const std::int64_t kept = std::min(extent - first, padded - border);
    if (kept <= 0) throw Error("an empty axis has no elements to repeat in its border");
    Ints sources(padded);
    for (std::int64_t i = 0; i < padded; ++i) sources[i] = first + borderSource(mode, i - border, kept);
    return sources;
}

/// A border that repeats the data needs enough of it, counted after negative amounts have cropped it.
void requireElementsToRepeat(Inference& facts, Pad::Mode mode, const Size& extent, const Sizes& amounts) {
    Size kept = extent;
    for (const Size& amount : amounts)
        if (isAtMost(0, amount.dim()) != true) kept = kept + min(amount, 0);
    for (const Size& amount : amounts) {
        if (isAtMost(amount.dim(), 0) == true) continue;
        if (mode == Pad::Mode::Reflect)
            facts.requireAtMost(amount + min(amount, 1), kept, "a reflected border must be shorter than its axis");
        else if (mode == Pad::Mode::Symmetric)
            facts.requireAtMost(amount, kept, "a mirrored border cannot be longer than its axis");
        else
            facts.requireAtMost(min(amount, 1), kept, "an empty axis has no elements to repeat in its border");
    }
}

ValueId paddedByGathers(Pad::Mode mode, const Ints& amounts, Lowering& lowering) {
    ValueId result = lowering.input(0);
    const int rank = lowering.rank(result);
    for (int axis = 0; axis < rank; ++axis) {
        if (amounts[axis] == 0 && amounts[rank + axis] == 0) continue;
        const std::int64_t extent = lowering.extent(result, Axis(axis));
        if (extent == 0) throw Error("an empty axis has no border to repeat");
        Ints picks;
        for (std::int64_t place = -amounts[axis]; place < extent + amounts[rank + axis]; ++place)
            picks.push_back(borderSource(mode, place, extent));
        result = lowering.add(Gather{Axis(axis)}, {result, lowering.integers(picks)});
    }
    return result;
}

/// Adds the positive amounts, and then cuts off the negative ones.
ValueId paddedAndCut(Pad op, Ints amounts, Lowering& lowering) {
    const std::size_t rank = amounts.size() / 2;
    Ints from(rank);
    Ints to(rank, INT64_MAX);
    for (std::size_t axis = 0; axis < rank; ++axis) {
        if (amounts[axis] < 0) from[axis] = -std::exchange(amounts[axis], 0);
        if (amounts[rank + axis] < 0) to[axis] = std::exchange(amounts[rank + axis], 0);
    }
    op.pads = Operand(amounts);
    const bool adds = std::ranges::count(amounts, 0) < std::ssize(amounts);
    return lowering.add(Slice{Operand(from), Operand(to)},
                        {adds ? lowering.add(op, {lowering.input(0)}) : lowering.input(0)});
}

/// For computed amounts: the same Pad with them in the other order.
ValueId withOtherPairing(Pad op, Lowering& lowering) {
    const Dim rank = lowering.rank(lowering.input(0));
    const ValueId rows = lowering.reshape(lowering.operand(op.pads), op.paired ? Shape{rank, 2} : Shape{2, rank});
    const ValueId swapped = lowering.transpose(rows, {1, 0});
    op.pads = lowering.asOperand(op.paired ? lowering.reshape(swapped, {rank * 2}) : swapped);
    op.paired = !op.paired;
    if (op.value.present()) op.value = lowering.asOperand(lowering.reshape(lowering.operand(op.value), {}));
    return lowering.add(op, {lowering.input(0)});
}

}  // namespace

void Pad::infer(Inference& facts) const {
    const Port data = facts.input(0);
    const Port result = facts.output();
    facts.sameType({data, result});
    const auto amounts = facts.operand(pads).integers();
    if (amounts && !axes.present())
        facts.setRank(data, static_cast<int>(amounts->size() / 2), "each axis has two amounts of padding");
    const auto rank = facts.commonRank({data, result}, "padding keeps the rank");
    if (!rank) return;
    const auto named = axes.present() ? facts.operand(axes).constants() : firstIntegers(*rank);
    if (!named) return;
    const std::vector<int> padded = resolvedAxes(*named, *rank);
    equateOtherAxes(facts, data, result, padded);
    if (!amounts) return;
    if (amounts->size() != 2 * padded.size())
        throw Error("there are {} amounts of padding for {} axes", amounts->size(), padded.size());
    for (std::size_t i = 0; i < padded.size(); ++i) {
        const auto [before, after] = padPlaces(*this, i, padded.size());
        Size size = data[padded[i]];
        for (const Size& amount : {(*amounts)[before], (*amounts)[after]})
            if (amount.constant() != 0) size = size + amount;
        facts.equate(result[padded[i]], size, "the padding adds to the size");
        if (mode != Mode::Constant && data.fact().count() != Dim(0))
            requireElementsToRepeat(facts, mode, data[padded[i]], {(*amounts)[before], (*amounts)[after]});
    }
}

LayoutAnswer Pad::under(const LayoutQuestion& question) const {
    constexpr auto reason = "pads the same axes, wherever they are";
    if (!question.change.changes()) return question.dataFollows(makeOperator(*this), reason);
    Pad moved = *this;
    const auto amounts = question.integers(pads);
    if (axes.present() || !amounts) {
        const auto named = axes.present() ? question.integers(axes) : firstIntegers(question.rank());
        if (!named) return LayoutAnswer::refusal("pads axes that are not known before it runs");
        moved.axes = Operand(question.moved(*named));
    } else {
        const std::size_t movedRank = question.change.to.rank();
        Ints movedAmounts(2 * movedRank);
        if (amounts->size() != 2 * question.rank()) return LayoutAnswer::refusal("has the wrong number of amounts");
        for (int axis = 0; axis < question.rank(); ++axis) {
            const auto [before, after] = padPlaces(*this, axis, question.rank());
            if ((*amounts)[before] == 0 && (*amounts)[after] == 0) continue;
            const auto places = padPlaces(*this, question.moved(Axis(axis)).value(), movedRank);
            movedAmounts[places.first] = (*amounts)[before];
            movedAmounts[places.second] = (*amounts)[after];
        }
        moved.pads =
            Operand(paired ? Tensor::of({question.change.to.rank(), 2}, movedAmounts) : Tensor::list(movedAmounts));
    }
    return question.dataFollows(makeOperator(std::move(moved)), reason);
}

OperatorPtr Pad::canonical(const PortFacts& ports) const {
    const Fact& data = ports.input(0);
    const auto amounts = ports.integers(pads);
    const auto named = axes.present() ? ports.integers(axes) : firstIntegers(data.rank().value_or(0));
    if (!data.shape || !amounts || !named || amounts->size() != 2 * named->size()) return nullptr;
    Ints all(2 * data.shape->size());
    for (std::size_t i = 0; i < named->size(); ++i) {
        const int axis = Axis((*named)[i]).resolve(*data.rank());
        const auto [before, after] = padPlaces(*this, i, named->size());
        all[axis] = (*amounts)[before];
        all[*data.rank() + axis] = (*amounts)[after];
    }
    Pad op{Operand(all), mode == Mode::Constant ? value : Operand(), {}, mode};
    if (const Tensor filler = ports.value(op.value);
        filler.count() == 1 && (isFloat(data.dtype) || isInteger(data.dtype)))
        op.value = filler.reals()[0] == 0 ? Operand() : Operand(filler.cast(data.dtype).reshaped({}));
    return makeOperator(std::move(op));
}

void Pad::lower(Lowering& lowering) const {
    const auto amounts = lowering.ports().integers(pads);
    if (!amounts && !axes.present()) return lowering.setOutput(0, withOtherPairing(*this, lowering));
    if (!amounts || paired || axes.present()) return;
    if (std::ranges::any_of(*amounts, [](std::int64_t amount) { return amount < 0; }))
        return lowering.setOutput(0, mode == Mode::Constant ? paddedAndCut(*this, *amounts, lowering) : ValueId());
    if (!lowering.offer())
        return lowering.setOutput(0, mode == Mode::Constant ? ValueId() : paddedByGathers(mode, *amounts, lowering));
    const std::int64_t rank = std::ssize(*amounts) / 2;
    const Tensor pairs = transposed(Tensor::of({2, rank}, *amounts), {1, 0});
    lowering.replaceWith(makeOperator(Pad{Operand(pairs), value, {}, mode, true}));
}

void Pad::run(Execution& io) const {
    const Tensor& data = io.input(0);
    const Extents extents = io.outputExtents();
    const Ints amounts = io.operand(pads).integers();
    const Ints named = axes.present() ? io.operand(axes).integers() : firstIntegers(data.rank());
    Ints origin(data.rank());
    for (std::size_t i = 0; i < named.size(); ++i)
        origin[Axis(named[i]).resolve(data.rank())] = amounts[padPlaces(*this, i, named.size()).first];

    if (mode == Mode::Constant || elementCount(extents) == 0) {
        const Tensor& filler = io.operand(value);
        moveElements(io, [&](auto inputs, const kernels::Target& output) {
            fillWith(output, filler.count() == 0 ? Tensor() : filler);
            placeAt(inputs[0], origin, output);
        });
        return;
    }
    Tensor result = data;
    for (int axis = data.rank() - 1; axis >= 0; --axis)
        if (origin[axis] != 0 || extents[axis] != data.extents()[axis])
            result = slicesAt(result, axis, borderSources(mode, data.extents()[axis], origin[axis], extents[axis]));
    io.setOutput(0, std::move(result));
}

std::string Pad::summary(const PortFacts&) const {
    switch (mode) {
    case Mode::Edge: return "edge";
    case Mode::Reflect: return "reflect";
    case Mode::Symmetric: return "symmetric";
    case Mode::Wrap: return "wrap";
    default: return {};
    }
}

}  // namespace graphstep
