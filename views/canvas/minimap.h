#pragma once

#include "views/canvas/look.h"

#include <QImage>

class QPainter;

namespace graphstep::canvas {

/// The whole scene in a strip beside the view, with the visible area and the marked boxes.
class Minimap {
public:
    void setScene(ScenePtr scene);
    QPointF toScene(QPointF viewPoint, const QRectF& rect) const;
    void paint(QPainter& painter, const QRectF& rect, const QRectF& area, const Look& look);

private:
    QTransform toMap(const QRectF& rect) const;
    void drawBoxes(QSizeF size, double pixelRatio, const Theme& theme);

    ScenePtr m_scene;
    QImage m_boxes;
    const Theme* m_boxesTheme = nullptr;
};

}  // namespace graphstep::canvas
