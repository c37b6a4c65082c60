#include "views/canvas/painter_base.h"

namespace graphstep::canvas {

PainterBase::PainterBase(QPainter& painter, const Scene& scene, const Look& look, const TypeFaces& faces,
                         const QRectF& area, double zoom, const Progress& progress, Legend& legend)
    : m_painter(painter), m_scene(scene), m_structure(*scene.structure), m_look(look), m_theme(*look.theme),
      m_faces(faces), m_area(area.adjusted(-16, -16, 16, 16)), m_zoom(zoom), m_isReadable(zoom >= readableZoom),
      m_progress(progress), m_legend(legend) {}

QColor PainterBase::faded(const QColor& colour, bool isFaded) const {
    return isFaded ? blend(m_theme.canvas, colour, 0.42) : colour;
}

bool PainterBase::isFaded(int box) {
    if (!m_look.litBoxes.empty() && m_look.mark().fadesRest) return m_look.isDimmed(box);
    const bool isReached = m_look.isReached(m_scene, box);
    m_legend.hasUnreached = m_legend.hasUnreached || !isReached;
    return !isReached;
}

double PainterBase::write(const QString& text, QPointF left, const TypeFace& face, const QColor& colour) {
    if (text.isEmpty()) return left.x();
    m_painter.setFont(face.font());
    m_painter.setPen(colour);
    m_painter.drawText(left + QPointF(0, face.drop()), text);
    return left.x() + face.width(text);
}

void PainterBase::writeCentred(const QString& text, const QRectF& rect, const TypeFace& face, const QColor& colour) {
    const QString shown = face.fitted(text, rect.width() - 16, Qt::ElideMiddle);
    write(shown, rect.center() - QPointF(face.width(shown) / 2, 0), face, colour);
}

void PainterBase::paintBody(const QRectF& rect, double radius, const BoxStyle& style) {
    const bool isQuiet = style.outline == m_theme.border || style.outline == m_theme.groupBorder || style.isDashed;
    QPen pen(faded(style.outline, style.isFaded), !m_isReadable ? 0 : isQuiet ? 1 : 1.5);
    if (style.isDashed) pen.setDashPattern({4, 3});
    m_painter.setPen(pen);
    m_painter.setBrush(faded(style.fill, style.isFaded));
    const QRectF inner = rect.adjusted(0.5, 0.5, -0.5, -0.5);
    if (m_zoom < smallestZoomWithDetail)
        m_painter.drawRect(inner);
    else
        m_painter.drawRoundedRect(inner, radius, radius);
}

void PainterBase::paintNonFinite(Look::NonFinite kind, QPointF centre) {
    if (kind == Look::NonFinite::None) return;
    const bool isNan = kind == Look::NonFinite::Nan;
    (isNan ? m_legend.hasNan : m_legend.hasInfinity) = true;
    QRectF rect(QPointF(), QSizeF(isNan ? 34 : 22, 16).expandedTo(QSizeF(7, 7) / m_zoom));
    rect.moveCenter(centre);
    m_painter.setPen(QPen(m_theme.canvas, 2));
    m_painter.setBrush(isNan ? m_theme.problem : m_theme.inserted);
    m_painter.drawRoundedRect(rect, 8, 8);
    if (m_isReadable)
        writeCentred(isNan ? "NaN" : "∞", rect.adjusted(-10, 0, 10, 0), m_faces.smallBold, m_theme.onAccent);
}

void PainterBase::paintDisclosure(QPointF centre, bool isOpen, const QColor& colour) {
    const auto corner = [&](double along, double across) {
        return centre + (isOpen ? QPointF(across, along) : QPointF(along, across));
    };
    const std::array corners{corner(-2.5, -4), corner(-2.5, 4), corner(3.5, 0)};
    m_painter.setPen(Qt::NoPen);
    m_painter.setBrush(colour);
    m_painter.drawConvexPolygon(corners.data(), corners.size());
}

}  // namespace graphstep::canvas
