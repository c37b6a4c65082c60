#include "core/ops/index/non_zero.h"

#include "core/ops/layers.h"
#include "core/ops/lowering.h"
#include "core/ops/movement.h"

namespace graphstep {

Ints nonZeroPositions(const Tensor& tensor) {
    const Tensor flags = tensor.cast(DType::Bool);
    Ints positions;
    std::int64_t position = 0;
    for (const std::uint8_t flag : flags.elements<std::uint8_t>()) {
        if (flag != 0) positions.push_back(position);
        ++position;
    }
    return positions;
}

void countNonZeros(Inference& facts, const Size& count, const Port& flags, std::string_view label,
                   std::string_view reason) {
    const Tensor* exact = flags.fact().exact();
    if (exact && exact->count() <= maxFoldedElements)
        facts.equate(count, std::ssize(nonZeroPositions(*exact)), reason);
    else
        leaveToData(facts, count, label, reason);
}

void NonZero::infer(Inference& facts) const {
    const Port result = facts.output();
    facts.setType(result, DType::Int64, "coordinates are integers");
    facts.setRank(result, 2, "the coordinates form a matrix");
    if (const auto rank = facts.input(0).rank())
        facts.equate(result[rowPerElement ? 1 : 0], *rank,
                     rowPerElement ? "there is a column for each axis" : "there is a row for each axis");
    countNonZeros(facts, result[rowPerElement ? 0 : 1], facts.input(0), "nonzero",
                  fmt::format("there is a {} for each element that is not zero", rowPerElement ? "row" : "column"));
}

void NonZero::run(Execution& io) const {
    const Tensor& data = io.input(0);
    const Ints positions = nonZeroPositions(data);
    const Ints strides = stridesOf(data.extents());
    Tensor result = Tensor::allocate(DType::Int64, {data.rank(), std::ssize(positions)});
    auto next = result.writable<std::int64_t>().begin();
    for (int axis = 0; axis < data.rank(); ++axis)
        for (const std::int64_t position : positions) *next++ = position / strides[axis] % data.extents()[axis];
    io.setOutput(0, rowPerElement ? transposed(result, {1, 0}) : result);
}

void NonZero::lower(Lowering& lowering) const {
    if (lowering.rank(lowering.input(0)) == 0) return;
    lowering.setOutput(0, lowering.transpose(lowering.spell(NonZero{!rowPerElement}, lowering.inputs()), {1, 0}));
}

}  // namespace graphstep
