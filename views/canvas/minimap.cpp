#include "views/canvas/minimap.h"

#include <QPainter>

namespace graphstep::canvas {
namespace {

constexpr double mapPadding = 7;
constexpr std::size_t mostBoxesInMap = 3000;
constexpr std::size_t mostMarksInMap = 400;

QRectF grownTo(const QRectF& rect, QSizeF least) {
    const QSizeF size = rect.size().expandedTo(least);
    return {rect.center() - QPointF(size.width(), size.height()) / 2, size};
}

}  // namespace

void Minimap::setScene(ScenePtr scene) {
    m_scene = std::move(scene);
    m_boxes = {};
}

QTransform Minimap::toMap(const QRectF& rect) const {
    const QRectF inner = rect.adjusted(mapPadding, mapPadding, -mapPadding, -mapPadding);
    const QRectF bounds = m_scene->bounds();
    return QTransform()
        .translate(inner.center().x(), inner.center().y())
        .scale(std::min(inner.width() / bounds.width(), 0.1), std::min(inner.height() / bounds.height(), 0.2))
        .translate(-bounds.center().x(), -bounds.center().y());
}

QPointF Minimap::toScene(QPointF viewPoint, const QRectF& rect) const {
    const QTransform map = toMap(rect);
    return {(viewPoint.x() - map.dx()) / map.m11(), (viewPoint.y() - map.dy()) / map.m22()};
}

void Minimap::drawBoxes(QSizeF size, double pixelRatio, const Theme& theme) {
    m_boxes = QImage((size * pixelRatio).toSize(), QImage::Format_ARGB32_Premultiplied);
    m_boxes.setDevicePixelRatio(pixelRatio);
    m_boxes.fill(Qt::transparent);
    m_boxesTheme = &theme;
    QPainter painter(&m_boxes);
    painter.setRenderHint(QPainter::Antialiasing);
    const QTransform map = toMap({{}, size});
    const QColor colour = blend(theme.surface, theme.edge, 0.75);
    if (m_scene->boxes.size() <= mostBoxesInMap) {
        for (int box = 0; box < std::ssize(m_scene->boxes); ++box)
            if (m_scene->boxes[box].shape != SceneBox::Shape::Transform)
                painter.fillRect(grownTo(map.mapRect(m_scene->boxRect(box)), {1.5, 0.6}), colour);
        return;
    }
    const QRectF bounds = toQRect(m_scene->placed.bounds);
    const double step = 1 / (m_scene->folding.isSideways ? map.m11() : map.m22());
    for (int row = 0; row * step < bounds.height(); ++row) {
        const double top = bounds.top() + row * step;
        const QRectF extent = m_scene->boxIndex.extentBetween(top, top + step);
        painter.fillRect(map.mapRect(m_scene->turned(QRectF(extent.x(), top, extent.width(), step))), colour);
    }
}

void Minimap::paint(QPainter& painter, const QRectF& rect, const QRectF& area, const Look& look) {
    if (rect.isEmpty()) return;
    const Theme& theme = *look.theme;
    const double pixelRatio = painter.device()->devicePixelRatioF();
    if (m_boxes.size() != (rect.size() * pixelRatio).toSize() || m_boxesTheme != &theme)
        drawBoxes(rect.size(), pixelRatio, theme);
    painter.fillRect(rect, theme.chrome);
    painter.drawImage(rect.topLeft(), m_boxes);

    const QTransform map = toMap(rect);
    const auto mark = [&](int box, const QColor& colour) {
        if (box >= 0)
            painter.fillRect(grownTo(map.mapRect(m_scene->boxRect(box)),
                                     m_scene->folding.isSideways ? QSizeF(2.5, 12) : QSizeF(12, 2.5)),
                             colour);
    };
    const Structure& structure = *m_scene->structure;
    for (std::size_t i = 0; i < structure.transients.size(); i += structure.transients.size() / mostMarksInMap + 1)
        if (const NodeId node = structure.items[structure.transients[i]].node;
            look.at.has(node) && look.at.node(node).transform)
            mark(m_scene->boxOf(structure.transients[i]), theme.inserted);
    for (std::size_t i = 0; i < look.problems.size(); i += look.problems.size() / mostMarksInMap + 1)
        mark(m_scene->boxOf(look.problems[i].item), look.problems[i].colour(theme));
    for (std::size_t box = 0; box < look.litBoxes.size() && !look.mark().fadesRest; ++box)
        if (look.litBoxes[box]) mark(static_cast<int>(box), look.mark().colour);
    mark(look.selectedBox, theme.text);
    mark(m_scene->boxOf(look.currentItem), theme.accent);

    QColor tint = theme.accent;
    tint.setAlphaF(0.1F);
    painter.setPen(theme.accent);
    painter.setBrush(tint);
    painter.drawRoundedRect(grownTo(map.mapRect(area), {8, 5}) & rect.adjusted(3.5, 3.5, -3.5, -3.5), 2, 2);
}

}  // namespace graphstep::canvas
