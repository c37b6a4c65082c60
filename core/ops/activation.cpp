#include "core/ops/activation.h"

namespace graphstep {

kernels::Clamp clampFor(const FusedActivation& activation) {
    if (activation && activation->function == kernels::UnaryFunction::Relu) return {.low = 0};
    if (activation && activation->function == kernels::UnaryFunction::Clip)
        return {activation->alpha, activation->beta};
    return {};
}

void activate(const FusedActivation& activation, bool clamped, Tensor& result) {
    using enum kernels::UnaryFunction;
    if (!activation || (clamped && (activation->function == Relu || activation->function == Clip))) return;
    kernels::unary(activation->function, result.view(), result.target(), activation->alpha, activation->beta);
}

Tensor activated(const Tensor& tensor, const FusedActivation& activation) {
    if (!activation) return tensor;
    Tensor result = Tensor::allocate(tensor.dtype(), tensor.extents());
    kernels::unary(activation->function, tensor.view(), result.target(), activation->alpha, activation->beta);
    return result;
}

}  // namespace graphstep
