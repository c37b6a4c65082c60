#pragma once

#include "core/ops/lowering.h"

#include <functional>

namespace graphstep {

/// The sum over the operators of a lowering. Throws Error as the lowering does.
Dim operationsOfLowering(const PortFacts& ports, const std::function<void(Lowering&)>& lower);

}  // namespace graphstep
