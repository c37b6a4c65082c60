#include "core/ops/generate/linspace.h"

#include "core/ops/movement.h"

#include <cmath>

namespace graphstep {

void Linspace::infer(Inference& facts) const {
    facts.sameType(facts.ports());
    for (const Port& end : facts.inputs()) facts.equate(end.count(), 1, "an end is one number");
    facts.setShape(facts.output(), {soleInteger(facts.operand(count), "the count")}, "the count is given");
}

void Linspace::run(Execution& io) const {
    const double first = io.input(0).reals().at(0);
    const double last = io.input(1).reals().at(0);
    Tensor numbers = Tensor::allocate(DType::Float64, io.outputExtents());
    const auto steps = static_cast<double>(std::max<std::int64_t>(numbers.count() - 1, 1));
    double index = 0;
    for (double& number : numbers.writable<double>()) number = std::lerp(first, last, index++ / steps);
    io.setOutput(0, numbers.cast(io.outputType()));
}

}  // namespace graphstep
