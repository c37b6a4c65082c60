#pragma once

#include "views/canvas/type_face.h"

#include <QRectF>

class QPainter;

namespace graphstep {
struct Theme;
}

namespace graphstep::canvas {

/// A row of links in the view's top left corner that says where in the model the view is.
class Breadcrumb {
public:
    struct Crumb {
        QString text;
        std::function<void()> follow;
    };

    void setCrumbs(std::vector<Crumb> crumbs, double room, const TypeFaces& faces);
    /// What a click at a point of the view does. Empty if no link is there.
    std::function<void()> linkAt(QPointF point) const;
    void paint(QPainter& painter, QPointF pointer, const Theme& theme, const TypeFaces& faces) const;

private:
    std::vector<Crumb> m_crumbs;
    std::vector<QRectF> m_rects;
};

}  // namespace graphstep::canvas
