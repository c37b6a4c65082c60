#include "core/ops/math/determinant.h"

#include "core/kernels/determinant.h"
#include "core/ops/layers.h"

namespace graphstep {

void Determinant::infer(Inference& facts) const {
    const Port matrices = facts.input(0);
    facts.sameType({matrices, facts.output()});
    if (!matrices.rank()) return;
    if (*matrices.rank() < 2) throw Error("it takes matrices, not {}", matrices.fact().displayShape());
    facts.equate(matrices[-2], matrices[-1], "the matrices must be square");
    Sizes dims = matrices.dims();
    dims.resize(dims.size() - 2);
    facts.setShape(facts.output(), dims, "each matrix gives one number");
}

void Determinant::run(Execution& io) const {
    Tensor result = workspaceFor(io, DType::Float64, io.outputExtents());
    kernels::determinant(io.input(0).cast(DType::Float64).view(), result.target());
    deliver(io, result);
}

}  // namespace graphstep
