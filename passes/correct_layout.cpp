#include "passes/correct_layout.h"

#include "passes/layout/classic_planner.h"
#include "passes/layout/fewest_bytes_planner.h"
#include "passes/layout/rewriter.h"

namespace graphstep {

HistoryPtr correctLayout(const Revision& inferred, const LayoutOptions& options, const Progress& progress) {
    const auto planner = options.planner == Planner::Classic ? planClassic : planFewestBytes;
    return rewriteLayouts(inferred, planner(inferred, options, progress), progress);
}

}  // namespace graphstep
