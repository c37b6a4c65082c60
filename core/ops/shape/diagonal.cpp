#include "core/ops/shape/diagonal.h"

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

void Triangle::infer(Inference& facts) const {
    facts.sameType(facts.ports());
    facts.sameShape(facts.ports(), "elements are only zeroed");
    if (facts.input(0).rank().value_or(2) < 2) throw Error("a triangle needs at least two axes");
}

void Triangle::run(Execution& io) const {
    const Extents& extents = io.input(0).extents();
    const std::int64_t rows = extents[extents.size() - 2];
    const std::int64_t columns = extents.back();
    const std::int64_t given =
        diagonal.present() ? requireOneElement(io.operand(diagonal), "the diagonal").integers()[0] : 0;
    const std::int64_t shift = std::clamp(given, -rows, columns) + (upper ? 0 : 1);
    moveElements(io, [&](auto inputs, const kernels::Target& output) {
        placeAt(inputs[0], Ints(extents.size()), output);
        const int width = byteSize(output.dtype);
        for (std::int64_t line = 0; line < output.count() / columns; ++line) {
            const std::int64_t edge = std::clamp<std::int64_t>(line % rows + shift, 0, columns);
            std::memset(output.as<std::byte>() + (line * columns + (upper ? 0 : edge)) * width, 0,
                        (upper ? edge : columns - edge) * width);
        }
    });
}

void Band::infer(Inference& facts) const {
    Triangle().infer(facts);
    for (const Operand& width : {below, above}) facts.equate(facts.operand(width).count(), 1, "a width is one number");
}

void Band::run(Execution& io) const {
    Tensor kept = io.input(0);
    if (const std::int64_t width = io.operand(below).integers()[0]; width >= 0)
        kept = compute(Triangle{Operand(Ints{-width}), true}, {kept});
    if (const std::int64_t width = io.operand(above).integers()[0]; width >= 0)
        kept = compute(Triangle{Operand(Ints{width}), false}, {kept});
    io.setOutput(0, kept);
}

}  // namespace graphstep
