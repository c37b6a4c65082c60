#pragma once

#include "views/canvas/scene.h"

namespace graphstep::canvas {

enum class Walk { Up, Down, Left, Right };

/// Where an arrow key leads from a box or port. Up and down follow the straightest edge to a box, or with `toTensor`
/// stop at the edge's port. Left and right stay in the row. Nothing if there is no way on.
Hit neighbour(const Scene& scene, const Hit& from, Walk way, bool toTensor, const Revision& at);

/// The topmost box that lies wholly in an area, or else any that touches it.
Hit firstBoxIn(const Scene& scene, const QRectF& area, const Revision& at);

}  // namespace graphstep::canvas
