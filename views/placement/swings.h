#pragma once

#include "views/placement/layers.h"

namespace graphstep::placement {

/// To avoid a crossing, dot leads a long edge around every side branch that it passes, however wide. This moves such an
/// edge back beside its two ends. The rows must be ordered, with the main path at x = 0.
void pullInSwingingEdges(Layers& layers);

}  // namespace graphstep::placement
