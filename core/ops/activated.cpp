#include "core/ops/activated.h"

#include "core/ops/unary.h"

namespace graphstep {

Tensor activate(const Tensor& tensor, FusedActivation activation) {
    const auto clipped = [&](double low, double high) {
        const auto bound = [&](double number) { return Operand(Tensor::scalar(number).cast(tensor.dtype())); };
        return compute(Clip{bound(low), bound(high)}, {tensor});
    };
    switch (activation) {
    case FusedActivation::None: break;
    case FusedActivation::Relu: return compute(Unary{UnaryFunction::Relu}, {tensor});
    case FusedActivation::ReluMinus1To1: return clipped(-1, 1);
    case FusedActivation::Relu6: return clipped(0, 6);
    case FusedActivation::Tanh: return compute(Unary{UnaryFunction::Tanh}, {tensor});
    }
    return tensor;
}

}  // namespace graphstep
