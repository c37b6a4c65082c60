#pragma once

#include "views/canvas/legend.h"
#include "views/canvas/look.h"
#include "views/canvas/type_face.h"

class QPainter;

namespace graphstep::canvas {

/// Below this zoom, edges have no labels, and boxes have only titles, which keep their size on the screen.
constexpr double readableZoom = 0.62;

/// Paints what a scene has in `area`, on a painter that is already set to the scene's coordinates. Returns the legend
/// for what it painted.
Legend paintScene(QPainter& painter, const Scene& scene, const Look& look, const TypeFaces& faces, const QRectF& area,
                  double zoom, const Progress& progress = {});

}  // namespace graphstep::canvas
