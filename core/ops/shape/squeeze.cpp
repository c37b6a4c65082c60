#include "core/ops/shape/squeeze.h"

#include "core/ops/lowering.h"
#include "core/ops/movement.h"
#include "core/ops/shape/reshape.h"

namespace graphstep {
namespace {

/// Nothing if some size may or may not be 1, since even the rank then depends on it.
std::optional<Ints> axesOfSizeOne(const Fact& fact) {
    if (!fact.shape) return std::nullopt;
    Ints axes;
    for (int axis = 0; axis < fact.shape->size(); ++axis) {
        const Comparison comparison = compare((*fact.shape)[axis], 1);
        if (comparison == Comparison::Undecided) return std::nullopt;
        if (comparison == Comparison::Equal) axes.push_back(axis);
    }
    return axes;
}

/// `wide` is `narrow` with axes of size 1 at `axes`.
void relateByUnitAxes(Inference& facts, const Port& wide, const Port& narrow, const Ints& axes,
                      std::string_view reason) {
    constexpr std::string_view rankReason = "only axes of size 1 are added or removed";
    const int count = static_cast<int>(axes.size());
    if (!wide.rank() && narrow.rank()) facts.setRank(wide, *narrow.rank() + count, rankReason);
    if (!wide.rank()) return;
    const std::vector<int> units = resolvedAxes(axes, *wide.rank());
    facts.setRank(narrow, *wide.rank() - count, rankReason);
    for (int axis = 0, kept = 0; axis < *wide.rank(); ++axis) {
        if (std::ranges::count(units, axis) > 0)
            facts.equate(wide[axis], 1, reason);
        else
            facts.equate(wide[axis], narrow[kept++], "the other axes keep their sizes");
    }
}

}  // namespace

void Squeeze::infer(Inference& facts) const {
    const Port data = facts.input(0);
    facts.sameType({data, facts.output()});
    auto dropped = axes.present() ? facts.operand(axes).constants() : Ints();
    if (dropped && dropped->empty()) dropped = axesOfSizeOne(data.fact());
    if (!dropped) return;
    if (keepsOneAxis && !dropped->empty() && data.rank() == dropped->size()) {
        facts.equate(data[dropped->back()], 1, "a dropped axis must have size 1");
        dropped->pop_back();
    }
    if (data.rank() || !keepsOneAxis)
        relateByUnitAxes(facts, data, facts.output(), *dropped, "a dropped axis must have size 1");
    facts.movesContents({0});
}

LayoutAnswer Squeeze::under(const LayoutQuestion& question) const {
    auto dropped = axes.present() ? question.integers(axes) : Ints();
    if (dropped && dropped->empty()) dropped = axesOfSizeOne(question.input(0));
    if (!dropped) return LayoutAnswer::refusal("drops axes that are not known before it runs");
    if (question.change.from.blocked() || question.change.to.blocked())
        return LayoutAnswer::refusal("cannot drop axes of a blocked layout");
    std::string letters;
    for (const std::int64_t axis : *dropped) letters += question.letter(Axis(axis));
    Squeeze moved = *this;
    if (axes.present() && !question.integers(axes)->empty()) moved.axes = Operand(question.moved(*dropped));
    const LayoutChange result{question.change.from.without(letters), question.change.to.without(letters)};
    return {makeOperator(std::move(moved)), {question.change}, {result}, "drops the same axes, wherever they are"};
}

OperatorPtr Squeeze::canonical(const PortFacts& ports) const {
    return constantReshapeLike(FamilyOperator(*this), ports);
}

void Squeeze::run(Execution& io) const {
    io.setOutput(0, io.input(0).reshaped(io.outputExtents()));
}

void Unsqueeze::infer(Inference& facts) const {
    facts.sameType({facts.input(0), facts.output()});
    const Port places = facts.operand(axes);
    if (const auto inserted = places.constants())
        relateByUnitAxes(facts, facts.output(), facts.input(0), *inserted, "an inserted axis has size 1");
    else if (const auto unknown = places.integers(); unknown && facts.input(0).rank())
        facts.setRank(facts.output(), *facts.input(0).rank() + static_cast<int>(unknown->size()), "axes are inserted");
    facts.movesContents({0});
}

OperatorPtr Unsqueeze::canonical(const PortFacts& ports) const {
    return constantReshapeLike(FamilyOperator(*this), ports);
}

void Unsqueeze::run(Execution& io) const {
    io.setOutput(0, io.input(0).reshaped(io.outputExtents()));
}

void Squeeze::lower(Lowering& lowering) const {
    lowering.setOutput(0, lowering.reshape(lowering.input(0), lowering.outputShape()));
}

void Unsqueeze::lower(Lowering& lowering) const {
    lowering.setOutput(0, lowering.reshape(lowering.input(0), lowering.outputShape()));
}

}  // namespace graphstep
