#include "passes/correct_layout.h"

#include "passes/layout/fewest_bytes_planner.h"
#include "passes/layout/rewriter.h"

namespace graphstep {

HistoryPtr correctLayout(const Revision& inferred, const LayoutOptions& options, const Progress& progress) {
    return rewriteLayouts(inferred, planFewestBytes(inferred, options, progress), progress);
}

}  // namespace graphstep
