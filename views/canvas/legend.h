#pragma once

#include "views/canvas/marks.h"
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
    bool hasNan = false;
    bool hasInfinity = false;
    std::optional<Highlight::Kind> lit;
    bool hasControlEdge = false;
    bool hasStub = false;
    bool hasBackEdge = false;
    bool hasCut = false;
    bool hidesShapeArithmetic = false;
    QString overlay;  ///< What the colour overlay shows, if there is one.

    /// Its last line starts at `left` and is centred on its height. What is longer than `room` goes on lines above if
    /// it `wraps`, and is otherwise left out.
    void paint(QPainter& painter, QPointF left, double room, const Theme& theme, const TypeFaces& faces,
               bool wraps) const;

private:
    struct Entry {
        QString symbol;
        QColor colour;
        QString text;
    };

    /// The most important come first.
    std::vector<Entry> entries(const Theme& theme) const;
};

}  // namespace graphstep::canvas
