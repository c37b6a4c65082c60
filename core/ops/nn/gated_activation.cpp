#include "core/ops/nn/gated_activation.h"

#include "core/kernels/binary.h"
#include "core/ops/layers.h"

namespace graphstep {

void GatedActivation::infer(Inference& facts) const {
    facts.sameType(facts.ports());
    facts.sameShape(facts.ports(), "each element has a gate of its own");
}

LayoutAnswer GatedActivation::under(const LayoutQuestion& question) const {
    return question.allPortsFollow(makeOperator(*this), "works on each element by itself");
}

void GatedActivation::run(Execution& io) const {
    const DType type = realTypeFor(io.input(0).dtype());
    Tensor result = Tensor::allocate(type, io.outputExtents());
    kernels::unary(function, io.input(0).cast(type).view(), result.target(), alpha);
    kernels::binary(kernels::BinaryFunction::Mul, result.view(), io.input(1).cast(type).view(), result.target());
    deliver(io, result);
}

Dim GatedActivation::operations(const PortFacts& ports) const {
    return 2 * ports.output().count();
}

}  // namespace graphstep
