#pragma once

#include "passes/correct_layout.h"
#include "passes/layout/plan.h"

namespace graphstep {

/// Chooses each node's layout so that transforms and the model's own transposes together move the fewest bytes.
/// A tensor is charged once for each extra layout in which it is needed, and a constant nothing. The choice is between
/// two layouts for each node, and for those it is exact.
LayoutPlan planFewestBytes(const Revision& inferred, const LayoutOptions& options, const Progress& progress);

}  // namespace graphstep
