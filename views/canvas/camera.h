#pragma once

#include <QRectF>
#include <QTransform>
#include <QVariantAnimation>

namespace graphstep::canvas {

/// Which part of the scene a view shows. Some of the scene always stays in view.
class Camera final : public QObject {
    Q_OBJECT
public:
    Camera();

    double zoom() const { return m_zoom; }
    QPointF centre() const { return m_centre; }
    QRectF area() const { return areaAround(m_centre); }
    QPointF toScene(QPointF viewPoint) const { return area().topLeft() + viewPoint / m_zoom; }
    QPointF toView(QPointF scenePoint) const { return (scenePoint - area().topLeft()) * m_zoom; }
    /// From scene to view, on whole pixels so that lines stay sharp.
    QTransform transform() const;

    /// Keeps the top edge and the centre line where they are.
    void setViewSize(QSizeF size);
    void setSceneBounds(const QRectF& bounds) { m_bounds = bounds; }

    void jumpTo(QPointF centre, double zoom);
    void panBy(QPointF pixels);
    void zoomAt(QPointF viewPoint, double factor);
    /// Shows all of the scene, at a zoom of at most 1.
    void fitScene();
    /// Shows `target` at reading zoom, with as much of the scene around it as fits.
    void openOn(const QRectF& target);
    /// Scrolls smoothly to `target` unless it is in view already.
    void follow(const QRectF& target);

signals:
    void moved();

private:
    QRectF areaAround(QPointF centre) const {
        return {centre - QPointF(m_size.width(), m_size.height()) / (2 * m_zoom), m_size / m_zoom};
    }
    double zoomThatFits() const;
    QPointF centreShowing(const QRectF& target) const;
    void moveTo(QPointF centre);

    QSizeF m_size{1, 1};
    QRectF m_bounds;
    QPointF m_centre;
    double m_zoom = 1;
    QVariantAnimation m_glide;
};

}  // namespace graphstep::canvas
