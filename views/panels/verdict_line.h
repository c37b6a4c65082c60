#pragma once

#include "views/common/page.h"
#include "views/state/workspace.h"

namespace graphstep {

/// Says whether the graph after the passes computes what the original does.
void addVerdict(Page& page, const Workspace& workspace);

}  // namespace graphstep
