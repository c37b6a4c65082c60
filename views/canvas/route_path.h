#pragma once

#include "views/placement/placement.h"

#include <QPainterPath>

namespace graphstep::canvas {

/// Adds the part of a route that can be seen in `area` to a path. A stroke costs by its whole length, seen or not.
void appendRoute(QPainterPath& path, const placement::Route& route, const QRectF& area);

}  // namespace graphstep::canvas
