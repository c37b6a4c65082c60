#pragma once

#include "views/canvas/type_face.h"
#include "views/common/theme.h"

#include <set>

class QPainter;

namespace graphstep::canvas {

/// The colours and symbols in a picture that need a key.
struct Legend {
    std::set<QString> layouts;
    bool hasInserted = false;
    bool hasRemoved = false;
    bool hasUnreached = false;
    bool hasUnlit = false;
    bool hasControlEdge = false;
    bool hasStub = false;
    bool hasBackEdge = false;
    bool hasCut = false;
    bool hidesShapeArithmetic = false;
    QString overlay;  ///< What the colour overlay shows, if there is one.

    /// Its last line starts at `left` and is centred on its height. More are put above, if one is longer than `room`.
    void paint(QPainter& painter, QPointF left, double room, const Theme& theme, const TypeFaces& faces) const;
};

}  // namespace graphstep::canvas
