#pragma once

#include "views/placement/layers.h"

namespace graphstep::placement {

/// Keeps each row's order, and moves its vertices so that none overlap and the main path, lanes and chains run
/// straight. It sees all segments at once, which is what hides the seams.
void straighten(Layers& layers);

}  // namespace graphstep::placement
