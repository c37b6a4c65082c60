#include "core/ops/nn/gated_activation.h"

#include "core/ops/layers.h"
#include "core/ops/lowering.h"

namespace graphstep {

void GatedActivation::infer(Inference& facts) const {
    facts.sameType(facts.ports());
    facts.sameShape(facts.ports(), "each element has a gate of its own");
}

LayoutAnswer GatedActivation::under(const LayoutQuestion& question) const {
    return question.allPortsFollow(makeOperator(*this), "works on each element by itself");
}

void GatedActivation::lower(Lowering& lowering) const {
    const DType dtype = lowering.dtype(lowering.input(0));
    const auto real = [&](int index) { return lowering.cast(lowering.input(index), realTypeFor(dtype)); };
    const ValueId gate = lowering.unary(function, real(0), function == UnaryFunction::Swish ? alpha : 0);
    lowering.setOutput(0, lowering.cast(lowering.binary(BinaryFunction::Mul, gate, real(1)), dtype));
}

Dim GatedActivation::operations(const PortFacts& ports) const {
    return 2 * ports.output().count();
}

}  // namespace graphstep
