#pragma once

#include "core/ops/lowering.h"
#include "core/ops/vision/resize.h"

namespace graphstep {

/// Offers each form of Resize that formats have and that samples the same positions. The last offer gathers or
/// multiplies along each axis, which needs fixed sizes. `axes` are those that the operands of `op` apply to.
ValueId loweredResize(const Resize& op, const std::vector<int>& axes, Lowering& lowering);

}  // namespace graphstep
