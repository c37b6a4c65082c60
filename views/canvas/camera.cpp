#include "views/canvas/camera.h"

#include <cmath>

namespace graphstep::canvas {
namespace {

constexpr double largestZoom = 4;
constexpr double viewMargin = 44;  ///< In pixels: room for the breadcrumb.
constexpr int glideMilliseconds = 180;

/// The centre nearest to `wanted` at which a view of `length` wastes no room beyond the scene's ends.
double centreWithin(double wanted, double length, double low, double high) {
    const double first = low + length / 2;
    const double last = high - length / 2;
    return std::clamp(wanted, std::min(first, last), std::max(first, last));
}

}  // namespace

Camera::Camera() {
    m_glide.setDuration(glideMilliseconds);
    m_glide.setEasingCurve(QEasingCurve::OutCubic);
    connect(&m_glide, &QVariantAnimation::valueChanged, this, [this](const QVariant& centre) {
        if (m_glide.state() == QAbstractAnimation::Running) moveTo(centre.toPointF());
    });
}

QTransform Camera::transform() const {
    const QPointF origin = toView({});
    return {m_zoom, 0, 0, m_zoom, std::round(origin.x()), std::round(origin.y())};
}

void Camera::setViewSize(QSizeF size) {
    size = size.expandedTo({1, 1});
    m_centre.ry() += (size.height() - m_size.height()) / (2 * m_zoom);
    m_size = size;
}

double Camera::zoomThatFits() const {
    const QSizeF room = (m_size - QSizeF(2 * viewMargin, 2 * viewMargin)).expandedTo({40, 40});
    return std::min(
        {1.0, room.width() / std::max(m_bounds.width(), 1.0), room.height() / std::max(m_bounds.height(), 1.0)});
}

void Camera::moveTo(QPointF centre) {
    const QSizeF reach = m_size / m_zoom * 0.4;
    m_centre = {std::clamp(centre.x(), m_bounds.left() - reach.width(), m_bounds.right() + reach.width()),
                std::clamp(centre.y(), m_bounds.top() - reach.height(), m_bounds.bottom() + reach.height())};
    emit moved();
}

void Camera::jumpTo(QPointF centre, double zoom) {
    m_glide.stop();
    m_zoom = zoom;
    moveTo(centre);
}

void Camera::panBy(QPointF pixels) {
    jumpTo(m_centre - pixels / m_zoom, m_zoom);
}

void Camera::zoomAt(QPointF viewPoint, double factor) {
    const QPointF fixed = toScene(viewPoint);
    const double zoom = std::clamp(m_zoom * factor, std::min({zoomThatFits(), m_zoom, 0.3}), largestZoom);
    jumpTo(fixed + (m_centre - fixed) * (m_zoom / zoom), zoom);
}

void Camera::fitScene() {
    jumpTo(m_bounds.center(), zoomThatFits());
}

QPointF Camera::centreShowing(const QRectF& target) const {
    const double margin = viewMargin / m_zoom;
    const QRectF scene = m_bounds.adjusted(-margin, -margin, margin, margin);
    const QSizeF seen = m_size / m_zoom;
    const auto along = [](double wanted, double length, double low, double high) {
        return high - low <= length ? (low + high) / 2 : centreWithin(wanted, length, low, high);
    };
    return {along(target.center().x(), seen.width(), scene.left(), scene.right()),
            along(target.center().y(), seen.height(), scene.top(), scene.bottom())};
}

void Camera::openOn(const QRectF& target) {
    constexpr double smallestOpeningZoom = 0.75;
    m_zoom = zoomThatFits() >= smallestOpeningZoom ? zoomThatFits() : 1;
    jumpTo(centreShowing(target), m_zoom);
}

void Camera::follow(const QRectF& target) {
    const bool isGliding = m_glide.state() == QAbstractAnimation::Running;
    const QPointF from = isGliding ? m_glide.endValue().toPointF() : m_centre;
    const double margin = std::min(viewMargin * 0.75, m_size.height() / 8) / m_zoom;
    const QRectF seen = areaAround(from).adjusted(0, margin, 0, -margin);
    if (seen.contains(target)) return;
    QPointF to = centreShowing(target);
    if (target.left() >= seen.left() && target.right() <= seen.right()) to.setX(from.x());
    if (target.top() >= seen.top() && target.bottom() <= seen.bottom()) to.setY(from.y());
    // An animation across many screens is too fast to follow.
    if (QLineF(m_centre, to).length() * m_zoom > 3 * m_size.height()) {
        jumpTo(to, m_zoom);
        return;
    }
    m_glide.stop();
    m_glide.setStartValue(m_centre);
    m_glide.setEndValue(to);
    m_glide.start();
}

}  // namespace graphstep::canvas
