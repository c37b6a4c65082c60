#include "views/canvas/overview_painter.h"

#include "core/ops/operator.h"
#include "views/canvas/captions.h"

namespace graphstep::canvas {
namespace {

// In pixels.
constexpr double overviewLabelHeight = 15;
constexpr double widestOverviewLabel = 170;
constexpr double narrowestLabelInBox = 64;
constexpr double tallestUnseenBox = 4;
constexpr std::size_t mostOverviewLabels = 400;

}  // namespace

int OverviewPainter::importanceOf(int box) const {
    if (box == m_look.selectedBox || box == m_scene.boxOf(m_look.currentItem)) return 6;
    if (!m_look.litBoxes.empty() && m_look.litBoxes[box]) return 5;
    switch (m_scene.boxes[box].shape) {
    case SceneBox::Shape::Group:
    case SceneBox::Shape::Terminal: return 4;
    case SceneBox::Shape::Transform: return 3;
    case SceneBox::Shape::SmallNode: return 0;
    case SceneBox::Shape::Node: break;
    }
    const OperatorPtr& op = m_look.at.node(m_scene.nodeOf(box)).meaning.op;
    return !op || op->category() == Category::Layer ? 2 : 1;
}

/// A label on a box that cannot be seen stands for many, so it names the innermost group that is as large as it.
QString OverviewPainter::textOf(int box, const QRectF& onScreen) const {
    const SceneBox& shown = m_scene.boxes[box];
    QString title = boxCaption(m_structure, shown, m_look.at).title;
    if (onScreen.height() > tallestUnseenBox || !m_scene.nodeOf(box) || importanceOf(box) > 4) return title;
    for (const int index : groupsAround(m_structure.groups, shown.item)) {
        const Group& group = m_structure.groups[index];
        const int first = m_scene.boxOf(group.first);
        const int last = m_scene.boxOf(group.last);
        if (first < 0 || last < 0) continue;
        const double length = m_scene.flowRect(last).bottom() - m_scene.flowRect(first).top();
        if (length * m_zoom >= overviewLabelHeight / 2) title = oneLine(group.title);
    }
    return title;
}

void OverviewPainter::paintLabel(const QString& text, const QRectF& box, const TypeFace& face, bool isFaded) {
    const bool fitsInside =
        box.height() >= overviewLabelHeight - 2 && box.width() >= std::min(narrowestLabelInBox, face.width(text) + 8);
    const QString shown = face.fitted(text, fitsInside ? box.width() - 8 : widestOverviewLabel, Qt::ElideMiddle);
    QRectF rect(0, 0, std::max(face.width(shown) + 8, fitsInside ? 0 : box.width()), overviewLabelHeight);
    rect.moveCenter(box.center().toPoint());
    if (std::ranges::any_of(m_taken, [&](const QRectF& other) { return other.intersects(rect); })) return;
    m_taken.push_back(rect);
    if (!fitsInside) {
        m_painter.setPen(m_theme.border);
        m_painter.setBrush(m_theme.surface);
        m_painter.drawRoundedRect(rect, 4, 4);
    }
    write(shown, rect.center() - QPointF(face.width(shown) / 2, 0), face, faded(m_theme.text, isFaded));
}

void OverviewPainter::paintLabels(std::vector<int> boxes) {
    std::erase_if(boxes, [&](int box) { return !m_scene.isPresent(box, m_look.at); });
    std::ranges::stable_sort(boxes, std::greater(), [&](int box) { return importanceOf(box); });
    m_painter.save();
    m_painter.resetTransform();
    m_painter.setRenderHint(QPainter::Antialiasing);
    for (int frame = 0; frame < std::ssize(m_scene.frames); ++frame) {
        const QRectF rect = m_toScreen.mapRect(m_scene.frameRect(frame));
        const QString title = oneLine(m_structure.groups[m_scene.frames[frame]].title);
        const double width = std::min(m_faces.smallBold.width(title), widestOverviewLabel);
        if (rect.height() > 3 * overviewLabelHeight && m_scene.frameTitleRect(frame).intersects(m_area))
            paintLabel(title, {rect.left() - width / 2, rect.top(), 0, 0}, m_faces.smallBold, false);
    }
    QString previous;
    for (const int box : boxes) {
        if (m_taken.size() >= mostOverviewLabels) break;
        const QRectF rect = m_toScreen.mapRect(m_scene.boxRect(box));
        const auto covers = [&](const QRectF& other) { return other.contains(rect.center()); };
        if (std::ranges::any_of(m_taken, covers)) continue;
        const QString text = textOf(box, rect);
        if (rect.height() <= tallestUnseenBox && std::exchange(previous, text) == text) continue;
        paintLabel(text, rect, importanceOf(box) >= 4 ? m_faces.smallBold : m_faces.small, isFaded(box));
    }
    m_painter.restore();
}

void OverviewPainter::paintSampledLabels() {
    const QRectF area = m_scene.turned(m_area & m_scene.bounds());
    const double step = (overviewLabelHeight + 3) / m_zoom;
    std::vector<int> boxes;
    for (int strip = 0; strip * step < area.height(); ++strip) {
        const std::vector<int> found =
            m_scene.boxIndex.within({area.left(), area.top() + strip * step, area.width(), BandIndex::bandHeight});
        if (!found.empty()) boxes.push_back(found.front());
    }
    paintLabels(std::move(boxes));
}

}  // namespace graphstep::canvas
