#pragma once

#include "views/canvas/scene_painter.h"

#include <QPainter>

namespace graphstep::canvas {

/// What the painters of frames, edges and boxes share for one painting: the inputs, text, and rounded boxes.
/// Each adds what it draws to the same legend.
class PainterBase {
public:
    PainterBase(QPainter& painter, const Scene& scene, const Look& look, const TypeFaces& faces, const QRectF& area,
                double zoom, const Progress& progress, Legend& legend);

protected:
    static constexpr double smallestZoomWithDetail = 0.3;

    struct BoxStyle {
        QColor fill;
        QColor outline;
        QColor text;
        bool isDashed = false;
        bool isFaded = false;
    };

    QColor faded(const QColor& colour, bool isFaded) const;
    bool isFaded(int box);
    /// Writes a line whose middle is at the height of `left`, and returns where it ends.
    double write(const QString& text, QPointF left, const TypeFace& face, const QColor& colour);
    void writeCentred(const QString& text, const QRectF& rect, const TypeFace& face, const QColor& colour);
    void paintBody(const QRectF& rect, double radius, const BoxStyle& style);
    void paintNonFinite(Look::NonFinite kind, QPointF centre);
    void paintDisclosure(QPointF centre, bool isOpen, const QColor& colour);

    QPainter& m_painter;
    const Scene& m_scene;
    const Structure& m_structure;
    const Look& m_look;
    const Theme& m_theme;
    const TypeFaces& m_faces;
    QRectF m_area;
    double m_zoom;
    bool m_isReadable;
    const Progress& m_progress;
    Legend& m_legend;
};

}  // namespace graphstep::canvas
