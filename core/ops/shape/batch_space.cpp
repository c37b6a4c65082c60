#include "core/ops/shape/batch_space.h"

#include "core/ops/layers.h"
#include "core/ops/lowering.h"
#include "core/ops/movement.h"
#include "core/ops/shape/pad.h"

#include <fmt/format.h>

namespace graphstep {

void BatchSpace::infer(Inference& facts) const {
    facts.sameType(facts.ports());
    const auto rank = facts.commonRank(facts.ports(), "moving blocks keeps the rank");
    const auto sizes = facts.operand(block).integers();
    if (!rank || !sizes) return;
    const int axes = static_cast<int>(sizes->size());
    if (axes >= *rank)
        throw Error("a block of {} axes does not fit after the batch of a tensor of rank {}", axes, *rank);
    const Sizes edges = facts.operand(margins).integers().value_or(Sizes(2 * sizes->size()));
    if (edges.size() != 2 * sizes->size()) throw Error("there are {} paddings for {} axes", edges.size(), axes);
    for (const Size& size : *sizes) facts.requireAtMost(1, size, "a block is not empty");
    for (const Size& edge : edges) facts.requireAtMost(0, edge, "a padding is not negative");

    const bool toBatch = direction == Direction::ToBatch;
    const Port wide = toBatch ? facts.input(0) : facts.output();
    const Port dealt = toBatch ? facts.output() : facts.input(0);
    facts.equate(dealt[0], wide[0] * product(*sizes), "each place in a block is a batch item");
    for (int axis = 1; axis < *rank; ++axis) {
        if (axis > axes) {
            facts.equate(dealt[axis], wide[axis], "the other axes keep their sizes");
            continue;
        }
        const Size margin = edges[2 * axis - 2] + edges[2 * axis - 1];
        facts.equate(wide[axis] + margin, dealt[axis] * (*sizes)[axis - 1],
                     "with its padding, the axis is a whole number of blocks");
    }
}

LayoutAnswer BatchSpace::under(const LayoutQuestion& question) const {
    constexpr auto reason = "finds the blocks' axes wherever they are";
    if (!question.change.changes()) return question.dataFollows(makeOperator(*this), reason);
    const auto sizes = question.integers(block);
    const auto edges = question.integers(margins);
    if (!sizes || !edges || edges->size() != 2 * sizes->size())
        return LayoutAnswer::refusal("has blocks or paddings that are not known before it runs");
    const std::vector<int> order = question.permutation().order();
    std::vector<int> blocked;
    std::ranges::copy_if(order, std::back_inserter(blocked), [&](int axis) { return axis <= sizes->size(); });
    if (order[0] != 0 || !std::ranges::is_sorted(blocked))
        return LayoutAnswer::refusal("needs the batch first and the blocks' axes in their order");
    Ints newSizes;
    Ints newEdges;
    for (int place = 1; order[place - 1] != blocked.back(); ++place) {
        const int entry = order[place] - 1;
        const bool listed = entry < sizes->size();
        newSizes.push_back(listed ? (*sizes)[entry] : 1);
        for (const int side : {0, 1}) newEdges.push_back(listed ? (*edges)[2 * entry + side] : 0);
    }
    const Tensor pairs = Tensor::of({std::ssize(newSizes), 2}, newEdges);
    return question.dataFollows(makeOperator(BatchSpace{direction, Operand(newSizes), Operand(pairs)}), reason);
}

std::string BatchSpace::summary(const PortFacts& ports) const {
    return fmt::format("{}", fmt::join(ports.integers(block).value_or(Ints()), "×"));
}

void BatchSpace::lower(Lowering& lowering) const {
    const auto sizes = lowering.ports().integers(block);
    auto edges = lowering.ports().integers(margins);
    if (!sizes || !edges) throw Error("its block and paddings must be constants");
    const bool toBatch = direction == Direction::ToBatch;
    const ValueId data = lowering.input(0);
    const Shape& dealt = toBatch ? lowering.outputShape() : lowering.shape(data);
    const int axes = static_cast<int>(sizes->size());
    edges->resize(2 * dealt.size() - 2);
    edges->insert(edges->begin(), 2, 0);

    // The padded tensor is (batch, blocks, place, blocks, place…, rest), and the dealt one has the places first.
    Shape padded = dealt;
    padded[0] = floorDiv(dealt[0], elementCount(*sizes));
    Shape split{padded[0]};
    Ints order;
    for (int axis = 1; axis <= axes; ++axis) {
        split.insert(split.end(), {dealt[axis], Dim((*sizes)[axis - 1])});
        padded[axis] = padded[axis] * (*sizes)[axis - 1];
        order.push_back(2 * axis);
    }
    split.push_back(Fact{.shape = Shape(dealt.begin() + axes + 1, dealt.end())}.count());
    order.push_back(0);
    for (int axis = 1; axis <= axes + 1; ++axis) order.push_back(2 * axis - 1);
    const Permutation deal(order);
    if (toBatch) {
        const ValueId whole = lowering.add(Pad{.pads = Operand(*edges), .paired = true}, {data});
        return lowering.setOutput(0,
                                  lowering.reshape(lowering.transpose(lowering.reshape(whole, split), order), dealt));
    }
    for (std::int64_t& edge : *edges) edge = -edge;
    const ValueId whole = lowering.transpose(lowering.reshape(data, deal.apply(split)), deal.inverse().integers());
    lowering.setOutput(0,
                       lowering.add(Pad{.pads = Operand(*edges), .paired = true}, {lowering.reshape(whole, padded)}));
}

}  // namespace graphstep
