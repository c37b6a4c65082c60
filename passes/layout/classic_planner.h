#pragma once

#include "passes/correct_layout.h"
#include "passes/layout/plan.h"

namespace graphstep {

/// NNVM's single sweep; see docs/correct-layout.md. Where the original would abort, change a result or insert an
/// impossible transform, the node gets a problem. Throws Error only for options that do not fit the graph.
LayoutPlan planClassic(const Revision& inferred, const LayoutOptions& options, const Progress& progress = {});

}  // namespace graphstep
