#pragma once

#include "views/placement/placement.h"

#include <QPainterPath>

namespace graphstep::canvas {

/// Adds the part of a route that can be seen in `area` to a path. Qt strokes the hidden length too, which is slow.
void appendRoute(QPainterPath& path, const placement::Route& route, const QRectF& area);

}  // namespace graphstep::canvas
