#pragma once

#include "core/base/progress.h"
#include "passes/layout/plan.h"

namespace graphstep {

/// Carries out a plan, node by node, and records each insertion, removal and change as a step.
std::shared_ptr<History> rewriteLayouts(const Revision& start, const LayoutPlan& plan, const Progress& progress = {});

}  // namespace graphstep
