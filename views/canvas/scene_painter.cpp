#include "views/canvas/scene_painter.h"

#include "views/canvas/box_painter.h"
#include "views/canvas/captions.h"
#include "views/canvas/edge_painter.h"
#include "views/canvas/overview_painter.h"

namespace graphstep::canvas {
namespace {

constexpr std::size_t mostBoxesPainted = 1500;
constexpr double smallestZoomWithEdges = 0.04;

/// Paints the frames of open groups itself, then the edges and the boxes over them.
class ScenePainter final : PainterBase {
public:
    using PainterBase::PainterBase;

    void paint();

private:
    void paintSilhouette();
    QColor frameFill(int frame) const;
    void paintFrame(int frame);
    void paintFrameTitle(int frame);
};

void ScenePainter::paint() {
    if (!m_look.heat.empty()) m_legend.overlay = m_look.heatTitle;
    m_legend.hidesShapeArithmetic = m_scene.folding.showsOnlyDataPath && m_scene.folding.neighbourhoodOf < 0;
    const bool isDistant = m_zoom < smallestZoomWithEdges;
    if (!m_look.litBoxes.empty()) m_legend.lit = m_look.litKind;
    if (isDistant && m_scene.boxIndex.estimateWithin(m_scene.turned(m_area)) > mostBoxesPainted) {
        paintSilhouette();
        return OverviewPainter(*this).paintSampledLabels();
    }
    m_painter.setRenderHint(QPainter::Antialiasing, !isDistant);
    for (int frame = 0; frame < std::ssize(m_scene.frames); ++frame)
        if (m_scene.frameRect(frame).intersects(m_area)) paintFrame(frame);
    const std::vector<int> boxes = m_scene.boxesWithin(m_area);
    if (!isDistant) EdgePainter(*this).paintEdges(m_scene.edgeIndex.within(m_scene.turned(m_area)), boxes);
    for (int frame = 0; m_isReadable && frame < std::ssize(m_scene.frames); ++frame)
        if (m_scene.frameTitleRect(frame).intersects(m_area)) paintFrameTitle(frame);
    BoxPainter boxPainter(*this);
    for (std::size_t done = 0; done < boxes.size(); ++done) {
        m_progress.advance(done, boxes.size());
        boxPainter.paintBox(boxes[done]);
    }
    if (!m_isReadable) OverviewPainter(*this).paintLabels(boxes);
    m_painter.setRenderHint(QPainter::Antialiasing);
}

/// For zooms at which many boxes share a pixel. Its cost depends on the view's size, not the graph's.
void ScenePainter::paintSilhouette() {
    m_painter.setRenderHint(QPainter::Antialiasing, false);
    const QRectF area = m_scene.turned(m_area & m_scene.bounds());
    const double step = std::max(2 / m_zoom, BandIndex::bandHeight);
    const auto atLeast = [&](const QRectF& rect, double pixels) {
        return rect | QRectF(rect.center() - QPointF(pixels, 1) / m_zoom, QSizeF(2 * pixels, 2) / m_zoom);
    };
    for (int i = 0; i * step < area.height(); ++i) {
        const double top = area.top() + i * step;
        const QRectF extent = m_scene.boxIndex.extentBetween(top, top + step);
        if (!extent.isNull())
            m_painter.fillRect(m_scene.turned(atLeast({extent.x(), top, extent.width(), step}, 2)),
                               m_theme.groupBorder);
    }
    const auto mark = [&](int box, const QColor& colour) {
        if (box >= 0) m_painter.fillRect(m_scene.turned(atLeast(m_scene.flowRect(box), 7)), colour);
    };
    for (const Look::ItemProblem& problem : m_look.problems) mark(m_scene.boxOf(problem.item), problem.colour(m_theme));
    mark(m_scene.boxOf(m_look.currentItem), m_theme.accent);
    mark(m_look.selectedBox, m_theme.accent);
    m_painter.setRenderHint(QPainter::Antialiasing);
}

/// Nested frames alternate between two fills, so that depth does not darken the picture.
QColor ScenePainter::frameFill(int frame) const {
    bool isTinted = false;
    for (int group = m_scene.frames[frame]; group >= 0; group = m_structure.groups[group].parent)
        isTinted = isTinted != (m_scene.folding.folds[group] == Fold::Open);
    return isTinted ? blend(m_theme.canvas, m_theme.groupBorder, 0.08) : m_theme.canvas;
}

void ScenePainter::paintFrame(int frame) {
    const bool isHovered = m_look.hovered == Hit{Hit::Kind::FrameTitle, frame};
    m_painter.setPen(QPen(isHovered ? m_theme.accent : blend(m_theme.canvas, m_theme.groupBorder, 0.7), 1));
    m_painter.setBrush(frameFill(frame));
    m_painter.drawRoundedRect(m_scene.frameRect(frame) & m_area.adjusted(-20, -20, 20, 20), 10, 10);
}

void ScenePainter::paintFrameTitle(int frame) {
    const bool isHovered = m_look.hovered == Hit{Hit::Kind::FrameTitle, frame};
    const QRectF rect = m_scene.frameTitleRect(frame);
    m_painter.fillRect(rect.adjusted(8, 6, -8, -6), frameFill(frame));
    const BoxCaption caption = groupCaption(m_structure, m_scene.frames[frame]);
    const QColor colour = isHovered ? m_theme.accent : m_theme.mutedText;
    paintDisclosure({rect.left() + 15, rect.center().y()}, true, colour);
    const double room = rect.width() - 36 - m_faces.small.width(caption.detail);
    const double end = write(m_faces.labelBold.fitted(caption.title, room, Qt::ElideMiddle),
                             {rect.left() + 26, rect.center().y()}, m_faces.labelBold, colour);
    write(caption.detail, {end + 8, rect.center().y()}, m_faces.small, colour);
}

}  // namespace

Legend paintScene(QPainter& painter, const Scene& scene, const Look& look, const TypeFaces& faces, const QRectF& area,
                  double zoom, const Progress& progress) {
    Legend legend;
    ScenePainter(painter, scene, look, faces, area, zoom, progress, legend).paint();
    return legend;
}

}  // namespace graphstep::canvas
