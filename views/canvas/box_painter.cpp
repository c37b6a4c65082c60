#include "views/canvas/box_painter.h"

#include "core/ops/operator.h"
#include "views/canvas/captions.h"
#include "views/common/format.h"

#include <cmath>

namespace graphstep::canvas {
namespace {

constexpr double cornerRadius = 7;
constexpr double smallestZoomWithOutlines = 0.14;
constexpr double textInset = 15;

bool isConflict(const Look::ItemProblem& problem) {
    return problem.kind == Problem::Kind::Conflict;
}

QColor categoryColourOf(const Node& node, const Theme& theme) {
    return theme.categoryColour(node.meaning.op ? node.meaning.op->category() : Category::Other);
}

}  // namespace

BoxPainter::BoxStyle BoxPainter::styleOf(int index) {
    const SceneBox& box = m_scene.boxes[index];
    const Item& item = m_structure.items[box.item];
    BoxStyle style{.fill = m_theme.surface, .outline = m_theme.border, .text = m_theme.text};
    if (box.shape == SceneBox::Shape::Group) {
        style.fill = m_theme.groupFill;
        style.outline = m_theme.groupBorder;
    } else if (box.shape == SceneBox::Shape::Transform) {
        style = {m_theme.insertedFill, m_theme.inserted, m_theme.insertedText};
        m_legend.hasInserted = true;
    } else if (box.shape == SceneBox::Shape::Terminal) {
        style.fill = m_theme.terminal;
        const bool isUndefined = item.value && m_look.at.value(item.value).kind == Value::Kind::Computed;
        if (isUndefined) style = {m_theme.problemFill, m_theme.problem, m_theme.problem, true};
    } else if (m_look.showsRemoved && !m_structure.isInModel(item.node)) {
        style.outline = m_theme.inserted;
        m_legend.hasInserted = true;
    } else if (!m_look.at.node(item.node).meaning.op) {
        style.outline = m_theme.mutedText;
        style.isDashed = true;
    }
    if (!m_look.heat.empty() && !std::isnan(m_look.heat[index])) style.fill = m_theme.heatColour(m_look.heat[index]);
    if (std::ranges::any_of(m_look.problemsIn(box.item, m_scene.lastItem(index)), isConflict)) {
        style.fill = m_theme.problemFill;
        style.outline = m_theme.problem;
    }
    if (isLit(index) && !m_look.mark().hasHalo) {
        style.outline = m_look.mark().colour;
        style.isDashed = style.isDashed || m_look.mark().isDashed;
    }
    if (m_look.hovered == Hit{Hit::Kind::Box, index}) style.outline = blend(style.outline, m_theme.accent, 0.6);
    if (index == m_look.selectedBox) {
        style.outline = m_theme.accent;
        if (style.fill == m_theme.surface || style.fill == m_theme.terminal || style.fill == m_theme.groupFill)
            style.fill = m_theme.accentFill;
    }
    style.isFaded = index != m_look.selectedBox && isFaded(index);
    return style;
}

void BoxPainter::paintRemoved(int index, double radius) {
    const StepId removal = m_look.showsRemoved ? m_look.removalOf(m_scene.nodeOf(index)) : StepId();
    const bool isCurrent = m_scene.boxOf(m_look.currentItem) == index || removal == m_look.at.step();
    if (!isCurrent && (!removal || m_zoom < smallestZoomWithOutlines)) return;
    m_legend.hasRemoved = m_legend.hasRemoved || removal;
    const bool isFaint = !isCurrent && index != m_look.selectedBox;
    const QRectF rect = m_scene.boxRect(index);
    paintBody(rect, radius,
              {.fill = m_theme.canvas, .outline = m_theme.mutedText, .isDashed = true, .isFaded = isFaint});
    const QString title = itemCaption(m_structure, m_scene.boxes[index].item, m_look.at).title;
    if (m_isReadable) writeCentred("− " + title, rect, m_faces.title, faded(m_theme.mutedText, isFaint));
    paintRings(index, radius);
}

void BoxPainter::paintBox(int index) {
    const SceneBox& box = m_scene.boxes[index];
    const QRectF rect = m_scene.boxRect(index);
    const bool isPill = box.shape == SceneBox::Shape::Terminal || box.shape == SceneBox::Shape::Transform;
    const double radius = isPill ? rect.height() / 2 : cornerRadius;
    if (!m_scene.isPresent(index, m_look.at)) return paintRemoved(index, radius);

    const BoxStyle style = styleOf(index);
    const NodeId node = m_scene.nodeOf(index);
    if (isLit(index) && m_look.mark().hasHalo) {
        const double reach = std::max(5.0, 3 / m_zoom);
        m_painter.setPen(Qt::NoPen);
        m_painter.setBrush(m_look.mark().colour);
        m_painter.drawRoundedRect(rect.adjusted(-reach, -reach, reach, reach), radius + 4, radius + 4);
    }
    const auto markNonFinite = [&] {
        paintNonFinite(m_look.nonFiniteIn(box.item, m_scene.lastItem(index)), rect.bottomRight() - QPointF(8, -1));
    };
    if (m_zoom < smallestZoomWithOutlines) {
        const bool isPlain = node && style.fill == m_theme.surface;
        const QColor colour = isPlain               ? categoryColourOf(m_look.at.node(node), m_theme)
                              : m_look.heat.empty() ? style.outline
                                                    : style.fill;
        m_painter.fillRect(rect | QRectF(rect.topLeft(), QSizeF(1, 1) / m_zoom), faded(colour, style.isFaded));
        paintRings(index, radius);
        return markNonFinite();
    }

    const bool isFadingIn = m_look.fadeIn < 1 && node && !m_structure.isInModel(node) &&
                            m_look.at.history().nodeEdits(node).at(m_look.at.step()) &&
                            m_look.at.history().nodeEdits(node).versions().front().since == m_look.at.step();
    if (isFadingIn) m_painter.setOpacity(m_look.fadeIn);
    if (box.group >= 0 || (node && !m_look.at.node(node).source->regions().empty()))
        paintBody(rect.translated(4, 5), radius,
                  {blend(style.fill, style.outline, 0.15), style.outline, {}, false, style.isFaded});
    paintBody(rect, radius, style);
    if (!isPill && node) paintCategory(index, style);
    if (m_isReadable) {
        const BoxCaption caption = boxCaption(m_structure, box, m_look.at);
        if (isPill)
            writeCentred(caption.title, rect, m_faces.title, faded(style.text, style.isFaded));
        else if (node)
            paintNodeText(index, caption, style);
        else
            paintGroupText(index, caption, style);
    }
    if (isFadingIn) m_painter.setOpacity(1);
    paintRings(index, radius);
    paintBadge(index);
    markNonFinite();
    if (m_look.breakpointBoxes.contains(index)) {
        m_painter.setPen(QPen(m_theme.canvas, 2));
        m_painter.setBrush(m_theme.problem);
        m_painter.drawEllipse(QPointF(rect.left() - 2, rect.top() + 2), 7, 7);
    }
}

void BoxPainter::paintCategory(int index, const BoxStyle& style) {
    const QRectF rect = m_scene.boxRect(index);
    const Node& node = m_look.at.node(m_scene.nodeOf(index));
    const QColor colour = faded(categoryColourOf(node, m_theme), style.isFaded);
    if (m_zoom < smallestZoomWithDetail) {
        m_painter.fillRect(QRectF(rect.topLeft(), QSizeF(rect.width() / 5, rect.height())), colour);
        return;
    }
    m_painter.setPen(Qt::NoPen);
    m_painter.setBrush(colour);
    m_painter.drawRoundedRect(QRectF(rect.x() + 4, rect.y() + 6, 4, rect.height() - 12), 2, 2);
}

void BoxPainter::paintNodeText(int index, const BoxCaption& caption, const BoxStyle& style) {
    const QRectF rect = m_scene.boxRect(index).adjusted(textInset, 0, -10, 0);
    const QColor text = faded(style.text, style.isFaded);
    const QColor muted = faded(m_theme.mutedText, style.isFaded);
    const TypeFace& small = m_faces.small;
    if (m_scene.boxes[index].shape == SceneBox::Shape::SmallNode) {
        write(m_faces.labelBold.fitted(caption.title, rect.width()), {rect.left(), rect.top() + 14}, m_faces.labelBold,
              text);
        if (rect.height() > 30)
            write(small.fitted(caption.note, rect.width()), {rect.left(), rect.top() + 29}, small, muted);
        return;
    }
    const double detailWidth = small.width(caption.detail);
    write(m_faces.title.fitted(caption.title, rect.width() - detailWidth - 6), {rect.left(), rect.top() + 14},
          m_faces.title, text);
    write(caption.detail, {rect.right() - detailWidth, rect.top() + 15}, small, muted);
    const QString note = small.fitted(caption.note, rect.width() * 0.55);
    const double noteWidth = note.isEmpty() ? 0 : small.width(note);
    write(small.fittedPath(caption.name, rect.width() - noteWidth - (note.isEmpty() ? 0 : 10)),
          {rect.left(), rect.top() + 32}, small, muted);
    write(note, {rect.right() - noteWidth, rect.top() + 32}, small,
          caption.isNoteConverted ? faded(m_theme.inserted, style.isFaded) : muted);
    m_legend.hasInserted = m_legend.hasInserted || caption.isNoteConverted;
}

void BoxPainter::paintGroupText(int index, const BoxCaption& caption, const BoxStyle& style) {
    const QRectF rect = m_scene.boxRect(index).adjusted(13, 0, -10, 0);
    const QColor text = faded(style.text, style.isFaded);
    const QColor muted = faded(m_theme.mutedText, style.isFaded);
    const TypeFace& small = m_faces.small;
    const double detailWidth = m_faces.smallBold.width(caption.detail);
    paintDisclosure({rect.left() + 3, rect.top() + 15}, false, text);
    write(m_faces.title.fitted(caption.title, rect.width() - detailWidth - 22, Qt::ElideMiddle),
          {rect.left() + 14, rect.top() + 15}, m_faces.title, text);
    write(caption.detail, {rect.right() - detailWidth, rect.top() + 16}, m_faces.smallBold, muted);

    QPointF next(rect.left(), rect.top() + 33);
    const auto add = [&](const QString& words, const TypeFace& face, const QColor& colour) {
        if (next.x() > rect.left()) next.rx() = write(" · ", next, small, muted);
        next.rx() = write(face.fitted(words, rect.right() - next.x()), next, face, faded(colour, style.isFaded));
    };
    add(caption.name, small, m_theme.mutedText);
    const auto problems = m_look.problemsIn(m_scene.boxes[index].item, m_scene.lastItem(index));
    if (!problems.empty())
        add(quantity(std::ssize(problems), "problem"), m_faces.smallBold,
            std::ranges::any_of(problems, isConflict) ? m_theme.problem : m_theme.inserted);
    if (const int transforms = transformsIn(index); transforms > 0) {
        add("+" + quantity(transforms, "transpose"), m_faces.smallBold, m_theme.inserted);
        m_legend.hasInserted = true;
    }
    if (!caption.layers.isEmpty() && next.x() + small.width(" · " + caption.layers) <= rect.right())
        add(caption.layers, small, m_theme.mutedText);
    write(small.fitted(caption.note, rect.width()), {rect.left(), rect.top() + 50}, small, text);
}

int BoxPainter::transformsIn(int box) const {
    const std::vector<int>& all = m_structure.transients;
    return static_cast<int>(std::count_if(std::ranges::lower_bound(all, m_scene.boxes[box].item),
                                          std::ranges::upper_bound(all, m_scene.lastItem(box)), [&](int item) {
                                              const NodeId node = m_structure.items[item].node;
                                              return m_look.at.has(node) && m_look.at.node(node).transform;
                                          }));
}

/// Marks a problem with a symbol too, for users who cannot tell the colours apart.
void BoxPainter::paintBadge(int index) {
    const SceneBox& box = m_scene.boxes[index];
    const auto problems = m_look.problemsIn(box.item, m_scene.lastItem(index));
    const NodeId node = m_scene.nodeOf(index);
    const bool isUnknown = (node && m_look.at.node(node).meaning.status == Meaning::Status::Unknown) ||
                           (!problems.empty() && problems[0].kind == Problem::Kind::UnknownOperator);
    const bool isChange = problems.empty() && !isUnknown;
    if (isChange && !(isLit(index) && m_look.mark().hasBadge)) return;
    const bool hasConflict = std::ranges::any_of(problems, isConflict);
    const QPointF centre = m_scene.boxRect(index).topRight() + QPointF(-2, 1);
    m_painter.setPen(QPen(m_theme.canvas, 2));
    m_painter.setBrush(isChange ? m_look.mark().colour : hasConflict ? m_theme.problem : m_theme.inserted);
    m_painter.drawEllipse(centre, 9.5, 9.5);
    if (m_isReadable)
        writeCentred(isChange                    ? m_look.mark().symbol
                     : isUnknown && !hasConflict ? "?"
                                                 : "!",
                     {centre - QPointF(20, 10), QSizeF(40, 20)}, m_faces.labelBold, m_theme.onAccent);
}

void BoxPainter::paintRings(int index, double radius) {
    const bool isCurrent = m_scene.boxOf(m_look.currentItem) == index;
    if (!isCurrent && (index != m_look.selectedBox || m_isReadable)) return;
    const double gap = std::max(4.5, 2 / m_zoom);
    const double stack = m_scene.boxes[index].group >= 0 ? 4 : 0;
    m_painter.setPen(QPen(m_theme.accent, std::max(2.4, 1.5 / m_zoom)));
    m_painter.setBrush(Qt::NoBrush);
    m_painter.drawRoundedRect(m_scene.boxRect(index).adjusted(-gap, -gap, gap + stack, gap + stack), radius + gap,
                              radius + gap);
}

}  // namespace graphstep::canvas
