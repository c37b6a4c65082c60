#include "core/ops/shape/diagonal.h"

#include "core/ops/generate/range.h"
#include "core/ops/lowering.h"
#include "core/ops/movement.h"

#include <cstring>

namespace graphstep {

void EyeLike::infer(Inference& facts) const {
    if (dtype == DType::Unknown) facts.sameType(facts.ports());
    facts.setType(facts.output(), dtype, "the type is given");
    facts.setRank(facts.input(0), 2, "the input is a matrix");
    facts.sameShape(facts.ports(), "the result is shaped like the input");
}

void EyeLike::run(Execution& io) const {
    Tensor ones = Tensor::zeros(DType::UInt8, io.outputExtents());
    const std::int64_t rows = ones.extents()[0];
    const std::int64_t columns = ones.extents()[1];
    for (std::int64_t row = 0; row < rows && columns > 0; ++row)
        if (diagonal >= -row && diagonal < columns - row)
            ones.writable<std::uint8_t>()[row * columns + row + diagonal] = 1;
    io.setOutput(0, ones.cast(io.outputType()));
}

void Band::infer(Inference& facts) const {
    facts.sameType(facts.ports());
    facts.sameShape(facts.ports(), "elements are only zeroed");
    if (facts.input(0).rank().value_or(2) < 2) throw Error("a matrix needs two axes");
    for (const Operand& bound : {first, last})
        facts.equate(facts.operand(bound).count(), 1, "a diagonal is one number");
}

void Band::run(Execution& io) const {
    const Extents& extents = io.input(0).extents();
    const std::int64_t rows = extents[extents.size() - 2];
    const std::int64_t columns = extents.back();
    const auto diagonal = [&](const Operand& bound, std::int64_t side) {
        const std::int64_t beyond = rows + columns;
        const std::int64_t given = bound.present() ? std::clamp(io.operand(bound).integers()[0], -beyond, beyond) : 0;
        if (!bound.present() || (boundsAreDistances && given < 0)) return side * beyond;
        return boundsAreDistances ? side * given : given;
    };
    const std::int64_t lowest = diagonal(first, -1);
    const std::int64_t highest = diagonal(last, 1);
    moveElements(io, [&](auto inputs, const kernels::Target& output) {
        placeAt(inputs[0], Ints(extents.size()), output);
        const int width = byteSize(output.dtype);
        for (std::int64_t line = 0; line < output.count() / columns; ++line) {
            const std::int64_t begin = std::clamp<std::int64_t>(line % rows + lowest, 0, columns);
            const std::int64_t end = std::clamp<std::int64_t>(line % rows + highest + 1, 0, columns);
            std::byte* row = output.as<std::byte>() + line * columns * width;
            std::memset(row, 0, begin * width);
            std::memset(row + end * width, 0, (columns - end) * width);
        }
    });
}

void Band::lower(Lowering& lowering) const {
    const ValueId data = lowering.input(0);
    const Shape& shape = lowering.shape(data);
    const auto positions = [&](const Dim& extent) {
        const ValueId limit = lowering.reshape(lowering.sizeList({extent}), {});
        return lowering.add(Range{lowering.asOperand(lowering.number(0, limit)), lowering.asOperand(limit),
                                  lowering.asOperand(lowering.number(1, limit))},
                            {});
    };
    const ValueId diagonals = lowering.binary(BinaryFunction::Sub, positions(shape.back()),
                                              lowering.extend(positions(shape[shape.size() - 2]), 1));
    ValueId result = data;
    for (const bool isFirst : {true, false}) {
        const Operand& bound = isFirst ? first : last;
        if (!bound.present()) continue;
        const auto number = lowering.ports().integers(bound);
        if (!number) throw Error("its diagonals must be constants");
        if (boundsAreDistances && number->at(0) < 0) continue;
        const auto limit = static_cast<double>(boundsAreDistances && isFirst ? -number->at(0) : number->at(0));
        const ValueId outside =
            lowering.binary(isFirst ? BinaryFunction::Less : BinaryFunction::Greater, diagonals, limit);
        result = lowering.add(Where{}, {outside, lowering.number(0, data), result});
    }
    lowering.setOutput(0, result);
}

}  // namespace graphstep
