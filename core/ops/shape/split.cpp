#include "core/ops/shape/split.h"

#include "core/ops/lowering.h"
#include "core/ops/movement.h"
#include "core/ops/shape/slice.h"
#include "core/ops/shape/squeeze.h"

namespace graphstep {
namespace {

constexpr std::string_view partsAddUp = "the parts add up to the whole";

/// `listed` is empty unless the sizes are given.
Sizes partSizes(const Split& split, Sizes listed, const Size& whole, int count) {
    if (split.sizes.present() && !listed.empty()) {
        if (listed.size() != count) throw Error("there are {} sizes for {} parts", listed.size(), count);
        if (const auto rest = std::ranges::find(listed, Dim(-1), &Size::dim); rest != listed.end()) {
            *rest = 0;
            *rest = whole - sum(listed);
        }
        return listed;
    }
    if (!split.cuts.empty()) {
        if (split.cuts.size() + 1 != count) throw Error("there are {} cuts for {} parts", split.cuts.size(), count);
        Size start = 0;
        for (const std::int64_t cut : split.cuts) listed.push_back(cut - std::exchange(start, cut));
        listed.push_back(whole - start);
        return listed;
    }
    listed.assign(count, split.lastMayBeSmaller ? ceilDiv(whole, count) : floorDiv(whole, count));
    if (split.lastMayBeSmaller) listed.back() = whole - listed.front() * (count - 1);
    return listed;
}

/// Nothing while that cannot be told.
std::optional<bool> partsLoseAxis(const Split& split, const Dim& whole, int count) {
    if (split.dropAxis != Split::DropAxis::IfOne) return split.dropAxis == Split::DropAxis::Always;
    const Comparison comparison = compare(whole, count);
    return comparison == Comparison::Undecided ? std::nullopt : std::optional(comparison == Comparison::Equal);
}

void inferWithoutAxis(Inference& facts, Axis axis) {
    const Port data = facts.input(0);
    for (const Port& part : facts.outputs())
        if (part.rank() && !data.rank()) facts.setRank(data, *part.rank() + 1, "the parts lose one axis");
    if (!data.rank()) return;
    facts.equate(data[axis], facts.outputCount(), "each part is one slice");
    for (const Port& part : facts.outputs()) {
        Sizes dims = data.dims();
        dims.erase(dims.begin() + axis.resolve(*data.rank()));
        facts.setShape(part, dims, "the other axes keep their sizes");
    }
}

}  // namespace

void Split::infer(Inference& facts) const {
    const Port data = facts.input(0);
    const int count = facts.outputCount();
    if (count == 0 || parts.value_or(count) != count)
        throw Error("it is to make {} parts, but has {} outputs", parts.value_or(1), count);
    facts.sameType(facts.ports());
    facts.movesContents({0});
    const auto losesAxis = partsLoseAxis(*this, data[axis].dim(), count);
    if (losesAxis == true) inferWithoutAxis(facts, axis);
    if (losesAxis != false) return;

    const auto rank = facts.commonRank(facts.ports(), "splitting keeps the rank");
    if (!rank) return;
    for (const Port& part : facts.outputs()) equateOtherAxes(facts, data, part, {axis.resolve(*rank)});
    const auto listed = sizes.present() ? facts.operand(sizes).integers() : Sizes();
    if (!listed) return;
    const bool even = listed->empty() && cuts.empty();
    const Sizes wanted = partSizes(*this, *listed, data[axis], count);
    Sizes found;
    for (int index = 0; index < count; ++index) {
        const Port part = facts.output(index);
        facts.equate(part[axis], wanted[index], even ? "the axis is split evenly" : "the part's size is given");
        found.push_back(part.present() ? part[axis] : wanted[index]);
    }
    if (const auto known = std::ranges::find_if(found, &Size::known); even && !lastMayBeSmaller && known != found.end())
        facts.equate(data[axis], *known * count, partsAddUp);
    else
        facts.equate(data[axis], sum(found), partsAddUp);
}

LayoutAnswer Split::under(const LayoutQuestion& question) const {
    Split moved = *this;
    moved.axis = question.moved(axis);
    const char letter = question.letter(axis);
    LayoutAnswer answer =
        question.allPortsFollow(makeOperator(std::move(moved)), fmt::format("cuts along {}, wherever that is", letter));
    if (dropAxis == DropAxis::Never || question.output().rank() == question.rank()) return answer;
    if (!question.output().rank() || question.change.from.blocked() || question.change.to.blocked())
        return LayoutAnswer::refusal("drops the axis that it cuts along");
    const std::string dropped(1, letter);
    answer.outputs.assign(question.outputCount(),
                          {question.change.from.without(dropped), question.change.to.without(dropped)});
    return answer;
}

void Split::run(Execution& io) const {
    const Tensor& data = io.input(0);
    const int along = axis.resolve(data.rank());
    const Ints listed = sizes.present() ? io.operand(sizes).integers() : Ints();
    const Sizes lengths =
        partSizes(*this, Sizes(listed.begin(), listed.end()), data.extents()[along], io.outputCount());
    const Ints strides = stridesOf(data.extents());
    Extents box = data.extents();
    std::int64_t start = 0;
    for (int index = 0; index < io.outputCount(); ++index) {
        box[along] = lengths[index].constant().value_or(-1);
        if (box[along] < 0 || box[along] > data.extents()[along] - start) throw Error("part {} does not fit", index);
        moveBox(io, box, start * strides[along], strides, index);
        start += box[along];
    }
}

std::string Split::summary(const PortFacts&) const {
    return fmt::format("axis {}", axis.value());
}

OperatorPtr Split::canonical(const PortFacts& ports) const {
    const auto rank = ports.input(0).rank();
    if (!rank) return nullptr;
    const int along = axis.resolve(*rank);
    const PortFacts inferred = withOutputsInferred(FamilyOperator(*this), ports);
    if (inferred.output().rank() == *rank - 1)
        return makeOperator(Split{.axis = Axis(along), .parts = ports.outputCount(), .dropAxis = DropAxis::Always});
    Ints listed;
    for (int index = 0; index < ports.outputCount(); ++index)
        if (const Fact& part = inferred.output(index); part.rank() == rank && (*part.shape)[along].constant())
            listed.push_back(*(*part.shape)[along].constant());
    if (listed.size() == ports.outputCount()) return makeOperator(Split{Axis(along), Operand(listed)});
    Split op = *this;
    op.axis = Axis(along);
    op.parts = sizes.present() ? std::nullopt : std::optional<std::int64_t>(ports.outputCount());
    return makeOperator(std::move(op));
}

void Split::lower(Lowering& lowering) const {
    const ValueId data = lowering.input(0);
    const int count = lowering.ports().outputCount();
    if (dropAxis == DropAxis::Always) {
        const std::vector<ValueId> pieces = lowering.split(data, axis, count);
        for (int index = 0; index < count; ++index)
            lowering.setOutput(index, lowering.add(Squeeze{Operand(Ints{axis.value()})}, {pieces[index]}));
        return;
    }
    if (dropAxis != DropAxis::Never) return;
    // Parts that must be equal may as well be parts of which the last may be smaller.
    if (!sizes.present() && cuts.empty() && !lastMayBeSmaller && lowering.offer())
        return lowering.replaceWith(makeOperator(Split{.axis = axis, .parts = count, .lastMayBeSmaller = true}));
    const int along = axis.resolve(lowering.rank(data));
    Dim begin = 0;
    for (int index = 0; index < count; ++index) {
        const Dim end = begin + lowering.outputShape(index)[along];
        const Operand from = lowering.asOperand(lowering.sizeList({begin}));
        const Operand to = lowering.asOperand(lowering.sizeList({end}));
        lowering.setOutput(index, lowering.add(Slice{from, to, Operand(Ints{along})}, {data}));
        begin = end;
    }
}

}  // namespace graphstep
