#include "views/canvas/canvas.h"

#include "core/ir/error.h"
#include "views/canvas/captions.h"
#include "views/canvas/picture.h"
#include "views/canvas/scene_painter.h"

#include <QPainter>

namespace graphstep {

Canvas::Canvas(Document& document, Cursor& cursor, QWidget* parent)
    : QWidget(parent), m_selection(cursor), m_looks(document, cursor, m_keeper, m_selection),
      m_viewport(document, cursor, m_keeper, m_looks), m_hud(document, cursor, m_keeper, m_viewport, m_faces),
      m_commands(*this, cursor, m_keeper, m_selection, m_looks, m_viewport),
      m_mouse(*this, m_keeper, m_selection, m_looks, m_viewport, m_hud, m_faces),
      m_keyboard(*this, cursor, m_keeper, m_selection, m_looks.look(), m_viewport) {
    setAccessibleName(tr("Graph"));
    setFocusPolicy(Qt::StrongFocus);
    setAttribute(Qt::WA_OpaquePaintEvent);
    setContextMenuPolicy(Qt::ActionsContextMenu);
    setMinimumSize(200, 160);

    const auto repaintLater = [this] { update(); };
    connect(&camera(), &canvas::Camera::moved, this, repaintLater);
    connect(&m_keeper, &canvas::SceneKeeper::started, this, repaintLater);
    connect(&m_keeper, &canvas::SceneKeeper::changed, this, &Canvas::adoptScene);
    connect(&m_looks, &canvas::LookKeeper::changed, this, repaintLater);
    connect(&m_looks, &canvas::LookKeeper::selectionChanged, this,
            [this] { setAccessibleDescription(m_looks.selectionText()); });
    connect(&m_viewport, &canvas::Viewport::aboutToJump, this, &Canvas::aboutToJump);
    connect(&m_commands, &canvas::CanvasCommands::minimapToggled, this, [this](bool shown) {
        m_hud.setMinimapShown(shown);
        camera().setViewSize(m_hud.sceneRect().size());
        update();
    });
    connect(&document, &Document::analysisChanged, this, &Canvas::showAnalysis);
    connect(&cursor, &Cursor::subgraphChanged, this, [this] {
        m_selection.clearPick();
        m_viewport.showSubgraph();
    });
    connect(&cursor, &Cursor::iterationChanged, this, repaintLater);
    connect(&cursor, &Cursor::revealRequested, this, &Canvas::revealSelection);
    if (document.isOpen()) showAnalysis(true);
}

QRectF Canvas::viewRectOf(const Selection& what) const {
    const Revision& at = m_looks.look().at;
    const int box = m_keeper.isCurrent() ? scene()->boxOf(m_looks.itemOf(what)) : -1;
    if (box < 0 || !scene()->isPresent(box, at)) return {};
    const int port = scene()->portOf(what.value, at);
    return camera().transform().mapRect(port < 0 ? scene()->boxRect(box) : scene()->labelRect(port));
}

Canvas::PictureWriter Canvas::pictureWriter(bool wholeGraph) const {
    const QRectF crop = wholeGraph ? QRectF() : camera().area();
    return
        [drawn = scene(), look = m_looks.frozen(), crop](const std::filesystem::path& path, const Progress& progress) {
            if (!drawn) throw Error("{}: there is no graph to draw yet", path.string());
            return writeScene(path, *drawn, look, crop, progress);
        };
}

void Canvas::showAnalysis(bool another) {
    m_selection.clearPick();
    m_viewport.showAnalysis(another);
}

/// The order matters: where the viewport opens depends on the look.
void Canvas::adoptScene(const canvas::ScenePtr& previous) {
    m_hud.adoptScene();
    m_looks.rebuild();
    m_viewport.adoptScene(previous, m_hud.sceneRect().size());
    m_commands.updateActions();
    update();
    if (!previous || !scene() || previous->structure != scene()->structure) emit structureChanged();
    if (isSettled()) emit settled();
}

void Canvas::revealSelection() {
    m_selection.clearPick();
    m_looks.updateSelection();
    m_viewport.bringIntoView(m_looks.selectedItem(), false);
}

void Canvas::resizeEvent(QResizeEvent* /*event*/) {
    m_hud.setViewSize(size());
    camera().setViewSize(m_hud.sceneRect().size());
}

void Canvas::paintEvent(QPaintEvent* /*event*/) {
    const Theme& theme = Theme::of(palette());
    QPainter painter(this);
    painter.fillRect(rect(), theme.canvas);
    const auto drawNotice = [&](const QString& text, const QRect& where, int alignment, const QColor& colour) {
        painter.setFont(m_faces.label.font());
        if (!text.isEmpty())
            painter.fillRect(painter.boundingRect(where, alignment | Qt::TextWordWrap, text).adjusted(-5, -2, 5, 2),
                             theme.canvas);
        painter.setPen(colour);
        painter.drawText(where, alignment | Qt::TextWordWrap, text);
    };
    const QString failure =
        m_keeper.failure().isEmpty() ? QString() : tr("The graph could not be drawn: %1").arg(m_keeper.failure());
    if (!scene() || m_viewport.isOpening()) {
        drawNotice(m_keeper.isBusy() ? tr("Laying out the graph…") : failure, rect(), Qt::AlignCenter, theme.mutedText);
        m_hud.clearLinks();
        return;
    }
    if (scene()->boxes.empty()) drawNotice(tr("This graph is empty."), rect(), Qt::AlignCenter, theme.mutedText);

    const canvas::Look& look = m_looks.forPainting(theme);
    painter.setTransform(camera().transform());
    const canvas::Legend legend = paintScene(painter, *scene(), look, m_faces, camera().area(), camera().zoom());
    painter.resetTransform();

    m_hud.paint(painter, look, legend, m_mouse.pointer());
    const std::string& fallback = scene()->placed.fallbackReason;
    const QString notice = m_keeper.isBusy()    ? tr("Laying out the graph…")
                           : !failure.isEmpty() ? failure
                           : fallback.empty()   ? QString()
                                                : tr("Placed without Graphviz: %1").arg(canvas::oneLine(fallback));
    drawNotice(notice, m_hud.sceneRect().toRect().adjusted(width() / 2, 0, -14, -10), Qt::AlignRight | Qt::AlignBottom,
               m_keeper.isBusy() ? theme.mutedText : theme.problem);
}

}  // namespace graphstep
