#include "core/ops/activated.h"

#include "core/ops/math/unary.h"

namespace graphstep {

std::optional<kernels::Activation> activationOf(FusedActivation fused) {
    using enum kernels::UnaryFunction;
    switch (fused) {
    case FusedActivation::None: break;
    case FusedActivation::Relu: return {{Relu}};
    case FusedActivation::ReluMinus1To1: return {{Clip, -1, 1}};
    case FusedActivation::Relu6: return {{Clip, 0, 6}};
    case FusedActivation::Tanh: return {{Tanh}};
    }
    return std::nullopt;
}

Tensor activate(const Tensor& tensor, FusedActivation fused) {
    const auto activation = activationOf(fused);
    return activation ? compute(Unary{activation->function, activation->alpha, activation->beta}, {tensor}) : tensor;
}

}  // namespace graphstep
