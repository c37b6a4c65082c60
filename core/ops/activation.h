#pragma once

#include "core/ir/tensor.h"
#include "core/kernels/recurrent.h"

#include <optional>

namespace graphstep {

/// A function that an operator applies to its first result. A family that takes one names the member `activation`.
using FusedActivation = std::optional<kernels::Activation>;

/// The bounds that a kernel can apply in place of the activation; none for other functions.
kernels::Clamp clampFor(const FusedActivation& activation);
/// Applies the activation in place, unless the kernel was given `clampFor` it and that was all of it.
void activate(const FusedActivation& activation, bool clamped, Tensor& result);
/// Leaves the tensor as it is, since its memory may be shared.
Tensor activated(const Tensor& tensor, const FusedActivation& activation);

}  // namespace graphstep
