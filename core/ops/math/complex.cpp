#include "core/ops/math/complex.h"

#include "core/ops/layers.h"
#include "core/ops/math/elementwise.h"
#include "core/ops/movement.h"
#include "core/ops/pointwise.h"
#include "core/ops/shape/expand.h"
#include "core/ops/shape/rearrange.h"
#include "core/ops/signal/dft.h"

namespace graphstep {
namespace {

/// Unknown stays so. Throws Error for a type that is not complex.
DType typeOfParts(DType complex) {
    if (complex == DType::Unknown) return complex;
    if (complex != DType::Complex64 && complex != DType::Complex128)
        throw Error("it takes complex numbers, not {}", nameOf(complex));
    return complex == DType::Complex64 ? DType::Float32 : DType::Float64;
}

Tensor sameBytesAs(DType dtype, Extents extents, const Tensor& tensor) {
    return Tensor::over(dtype, std::move(extents), {tensor.bytes(), std::make_shared<const Tensor>(tensor)});
}

/// With one more axis, which holds the real part and the imaginary one if there is any.
Tensor partsOf(const Tensor& numbers) {
    Extents extents = numbers.extents();
    extents.push_back(isFloat(numbers.dtype()) ? 1 : 2);
    return extents.back() == 1 ? numbers.reshaped(extents)
                               : sameBytesAs(typeOfParts(numbers.dtype()), extents, numbers);
}

void deliverParts(Execution& io, const Tensor& parts) {
    if (isFloat(io.outputType())) return deliver(io, parts);
    io.setOutput(0, sameBytesAs(io.outputType(), io.outputExtents(), parts.cast(typeOfParts(io.outputType()))));
}

}  // namespace

void MakeComplex::infer(Inference& facts) const {
    typeOfParts(dtype);
    facts.sameType(facts.inputs(), "both parts have one type");
    facts.setType(facts.output(), dtype, "the type is given");
    inferBroadcast(facts);
}

void MakeComplex::run(Execution& io) const {
    const auto whole = [&](const Tensor& part) { return compute(Expand{Operand(io.outputExtents())}, {part}); };
    const Tensor imaginary = io.input(1) ? io.input(1) : Tensor::zeros(io.input(0).dtype(), {});
    deliverParts(io, compute(Stack{Axis(-1)}, {whole(io.input(0)), whole(imaginary)}));
}

void ComplexPart::infer(Inference& facts) const {
    facts.setType(facts.output(), typeOfParts(facts.input(0).dtype()), "a complex number is two reals");
    facts.sameShape(facts.ports(), elementByElement);
}

LayoutAnswer ComplexPart::under(const LayoutQuestion& question) const {
    return question.dataFollows(makeOperator(*this), worksOnEachElement);
}

void ComplexPart::run(Execution& io) const {
    const Tensor parts = partsOf(io.input(0));
    const auto taken = [&](std::int64_t index) { return slicesAt(parts, parts.rank() - 1, {index}); };
    switch (part) {
    case Part::Real: return deliver(io, taken(0));
    case Part::Imaginary: return deliver(io, taken(1));
    case Part::Magnitude: return deliver(io, compute(Elementwise{BinaryFunction::Hypot}, {taken(0), taken(1)}));
    case Part::Angle: return deliver(io, compute(Elementwise{BinaryFunction::Atan2}, {taken(1), taken(0)}));
    }
}

void ComplexFourier::infer(Inference& facts) const {
    const Port input = facts.input(0);
    const Port output = facts.output();
    if (lengths.present() && !inverse) {
        if (input.dtype() != DType::Unknown && !isFloat(input.dtype()))
            throw Error("it takes reals, not {}", nameOf(input.dtype()));
        if (input.dtype() != DType::Unknown)
            facts.setType(output, input.dtype() == DType::Float64 ? DType::Complex128 : DType::Complex64,
                          "a spectrum is complex");
    } else {
        const DType real = typeOfParts(input.dtype());
        facts.setType(output, lengths.present() ? real : input.dtype(), "the precision is kept");
    }
    const auto rank = facts.commonRank({input, output}, "the transform keeps the rank");
    if (!rank) return;
    if (*rank < axes) throw Error("it transforms {} axes, but the tensor has {}", axes, *rank);
    const int kept = lengths.present() ? *rank - axes : *rank;
    for (int axis = 0; axis < kept; ++axis) facts.equate(output[axis], input[axis], "the axis keeps its size");
    const auto given = facts.operand(lengths).integers();
    if (!given) return;
    if (given->size() != axes) throw Error("there are {} lengths for {} axes", given->size(), axes);
    for (int axis = 0; axis < axes; ++axis) {
        const bool halved = !inverse && axis == axes - 1;
        facts.equate(output[kept + axis], halved ? floorDiv((*given)[axis], 2) + 1 : (*given)[axis],
                     halved ? "half of the spectrum is kept" : "the transform's length is given");
    }
}

void ComplexFourier::run(Execution& io) const {
    const Ints given = lengths.present() ? io.operand(lengths).integers() : Ints();
    Tensor parts = partsOf(io.input(0)).cast(DType::Float64);
    // The last axis is the one that is real on the signal's side, so it is transformed next to that side.
    for (int pass = 0; pass < axes; ++pass) {
        const int axis = inverse ? pass : axes - 1 - pass;
        const Dft step{Operand(Ints{io.input(0).rank() - axes + axis}),
                       given.empty() ? Operand() : Operand(Ints{given[axis]}), inverse,
                       !given.empty() && axis == axes - 1};
        parts = compute(step, {parts});
    }
    deliverParts(io, parts);
}

}  // namespace graphstep
