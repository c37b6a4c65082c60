#pragma once

#include "views/placement/layers.h"

namespace graphstep::placement {

/// Gives the rows their heights and traces the edges. They run vertically through a row, in room kept for them, and
/// turn only in the empty gaps between rows, so none can meet a box or a label.
Placement routeEdges(const Diagram& diagram, const Layers& layers);

}  // namespace graphstep::placement
