#include "views/canvas/scene_painter.h"

#include "views/canvas/captions.h"

namespace graphstep::canvas {
namespace {

constexpr std::size_t mostBoxesPainted = 1500;
constexpr double smallestZoomWithEdges = 0.04;

}  // namespace

void Legend::paint(QPainter& painter, QPointF left, const Theme& theme, const TypeFaces& faces) const {
    const auto entry = [&](const QString& symbol, const QColor& colour, const QString& text) {
        const double width = faces.labelBold.width(symbol);
        const double indent = symbol.isEmpty() ? 0 : width + 5;
        painter.setPen(Qt::NoPen);
        painter.setBrush(theme.canvas);
        painter.drawRoundedRect(QRectF(left.x() - 8, left.y() - 11, indent + faces.label.width(text) + 18, 22), 4, 4);
        painter.setFont(faces.labelBold.font());
        painter.setPen(colour);
        painter.drawText(left + QPointF(0, faces.label.drop()), symbol);
        painter.setFont(faces.label.font());
        painter.setPen(theme.mutedText);
        painter.drawText(left + QPointF(indent, faces.label.drop()), text);
        left.rx() += indent + faces.label.width(text) + 14;
    };
    for (const QString& layout : layouts) entry("—", theme.layoutColour(layout.toStdString()), layout);
    if (hasInserted) entry("+", theme.inserted, "inserted");
    if (hasControlEdge) entry("- -", theme.edge, "control edge");
    if (hasStub) entry("↳", theme.mutedText, "from far away");
    if (hasCut) entry("//", theme.highlight, "cut here");
    if (!overlay.isEmpty()) entry("■", theme.heatColour(1), overlay);
    if (hasUnreached) entry({}, theme.edge, "faded: not reached yet");
}

ScenePainter::ScenePainter(QPainter& painter, const Scene& scene, const Look& look, const TypeFaces& faces,
                           const QRectF& area, double zoom)
    : m_painter(painter), m_scene(scene), m_structure(*scene.structure), m_look(look), m_theme(*look.theme),
      m_faces(faces), m_area(area.adjusted(-16, -16, 16, 16)), m_zoom(zoom), m_isReadable(zoom >= readableZoom) {
    const Hit& hovered = look.hovered;
    if (hovered.kind == Hit::Kind::Port) m_hoveredValue = scene.valueOfPort(hovered.index, look.at);
    if (hovered.kind == Hit::Kind::Edge || hovered.kind == Hit::Kind::Tag)
        m_hoveredValue = scene.valueOfEdge(hovered.index, look.at);
}

Legend ScenePainter::paint() {
    if (!m_look.heat.empty()) m_legend.overlay = m_look.heatTitle;
    const bool isDistant = m_zoom < smallestZoomWithEdges;
    if (isDistant && m_scene.boxIndex.estimateWithin(m_area) > mostBoxesPainted) {
        paintSilhouette();
        return m_legend;
    }
    m_painter.setRenderHint(QPainter::Antialiasing, !isDistant);
    for (int frame = 0; frame < std::ssize(m_scene.frames); ++frame)
        if (toQRect(m_scene.placed.frames[frame]).intersects(m_area)) paintFrame(frame);
    const std::vector<int> boxes = m_scene.boxIndex.within(m_area);
    if (!isDistant) paintEdges(m_scene.edgeIndex.within(m_area), boxes);
    for (const int box : boxes) paintBox(box);
    m_painter.setRenderHint(QPainter::Antialiasing);
    return m_legend;
}

/// So far out that many boxes share a pixel: the time depends on the size of the view, not of the graph.
void ScenePainter::paintSilhouette() {
    m_painter.setRenderHint(QPainter::Antialiasing, false);
    const QRectF area = m_area & m_scene.bounds();
    const double step = std::max(2 / m_zoom, BandIndex::bandHeight);
    const auto atLeast = [&](const QRectF& rect, double pixels) {
        return rect | QRectF(rect.center() - QPointF(pixels, 1) / m_zoom, QSizeF(2 * pixels, 2) / m_zoom);
    };
    for (int i = 0; i * step < area.height(); ++i) {
        const double top = area.top() + i * step;
        const QRectF extent = m_scene.boxIndex.extentBetween(top, top + step);
        if (!extent.isNull())
            m_painter.fillRect(atLeast({extent.x(), top, extent.width(), step}, 2), m_theme.groupBorder);
    }
    const auto mark = [&](int box, const QColor& colour) {
        if (box >= 0) m_painter.fillRect(atLeast(m_scene.boxRect(box), 7), colour);
    };
    for (const Look::ItemProblem& problem : m_look.problems) mark(m_scene.boxOf(problem.item), problem.colour(m_theme));
    mark(m_scene.boxOf(m_look.currentItem), m_theme.accent);
    mark(m_look.selectedBox, m_theme.accent);
    m_painter.setRenderHint(QPainter::Antialiasing);
}

void ScenePainter::paintFrame(int frame) {
    const bool isHovered = m_look.hovered == Hit{Hit::Kind::FrameTitle, frame};
    QColor fill = m_theme.groupBorder;
    fill.setAlphaF(0.09F);
    m_painter.setPen(QPen(isHovered ? m_theme.accent : blend(m_theme.canvas, m_theme.groupBorder, 0.7), 1));
    m_painter.setBrush(fill);
    m_painter.drawRoundedRect(toQRect(m_scene.placed.frames[frame]) & m_area.adjusted(-20, -20, 20, 20), 10, 10);
    if (!m_isReadable) return;
    const QRectF rect = m_scene.frameTitleRect(frame);
    const BoxCaption caption = groupCaption(m_structure, m_scene.frames[frame]);
    const QColor colour = isHovered ? m_theme.accent : m_theme.mutedText;
    paintDisclosure({rect.left() + 15, rect.center().y()}, true, colour);
    const double room = rect.width() - 36 - m_faces.small.width(caption.detail);
    const double end = write(m_faces.labelBold.fitted(caption.title, room, Qt::ElideMiddle),
                             {rect.left() + 26, rect.center().y()}, m_faces.labelBold, colour);
    write(caption.detail, {end + 8, rect.center().y()}, m_faces.small, colour);
}

QColor ScenePainter::faded(const QColor& colour, bool isFaded) const {
    return isFaded ? blend(m_theme.canvas, colour, 0.42) : colour;
}

bool ScenePainter::isFaded(int box) {
    if (!m_look.litBoxes.empty()) return !m_look.litBoxes[box];
    const bool isReached = m_look.isReached(m_scene, box);
    m_legend.hasUnreached = m_legend.hasUnreached || !isReached;
    return !isReached;
}

double ScenePainter::write(const QString& text, QPointF left, const TypeFace& face, const QColor& colour) {
    if (text.isEmpty()) return left.x();
    m_painter.setFont(face.font());
    m_painter.setPen(colour);
    m_painter.drawText(left + QPointF(0, face.drop()), text);
    return left.x() + face.width(text);
}

void ScenePainter::writeCentred(const QString& text, const QRectF& rect, const TypeFace& face, const QColor& colour) {
    const QString shown = face.fitted(text, rect.width() - 16, Qt::ElideMiddle);
    write(shown, rect.center() - QPointF(face.width(shown) / 2, 0), face, colour);
}

}  // namespace graphstep::canvas
