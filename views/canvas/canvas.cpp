#include "views/canvas/canvas.h"

#include "core/ir/error.h"
#include "views/canvas/captions.h"
#include "views/canvas/picture.h"
#include "views/canvas/scene_painter.h"
#include "views/state/document.h"

#include <QAction>
#include <QPainter>

namespace graphstep {

namespace {

constexpr int arrivalMilliseconds = 260;

/// The same item in another structure of the same model, or -1.
int counterpartOf(int item, const canvas::Structure& from, const canvas::Structure& to) {
    if (&from == &to) return item;
    const canvas::Item& old = from.items[item];
    if (old.node) return from.isInModel(old.node) ? to.itemOf(old.node) : -1;
    return to.itemOf(old.value, Revision(to.history));
}

}  // namespace

Canvas::Canvas(Document& document, Cursor& cursor, QWidget* parent)
    : QWidget(parent), m_document(document), m_cursor(cursor) {
    setAccessibleName(tr("Graph"));
    setFocusPolicy(Qt::StrongFocus);
    setMouseTracking(true);
    setAttribute(Qt::WA_OpaquePaintEvent);
    setContextMenuPolicy(Qt::ActionsContextMenu);
    setMinimumSize(200, 160);
    addCommands();

    m_arrival.setDuration(arrivalMilliseconds);
    m_arrival.setStartValue(0.15);
    m_arrival.setEndValue(1.0);
    connect(&m_arrival, &QVariantAnimation::valueChanged, this, qOverload<>(&QWidget::update));
    connect(&m_camera, &canvas::Camera::moved, this, qOverload<>(&QWidget::update));
    connect(&m_keeper, &canvas::SceneKeeper::changed, this, &Canvas::adoptScene);
    connect(&document, &Document::analysisChanged, this, &Canvas::showAnalysis);
    connect(&document, &Document::runChanged, this, [this] {
        m_position = {m_cursor.stage(), m_document.stepAt(m_cursor)};
        updateLook();
    });
    connect(&cursor, &Cursor::moved, this, &Canvas::followStep);
    connect(&cursor, &Cursor::selectionChanged, this, &Canvas::updateSelection);
    connect(&cursor, &Cursor::highlightChanged, this, &Canvas::updateHighlight);
    connect(&cursor, &Cursor::overlayChanged, this, &Canvas::updateOverlay);
    connect(&cursor, &Cursor::breakpointsChanged, this, &Canvas::updateMarks);
    connect(&cursor, &Cursor::cutChanged, this, &Canvas::updateMarks);
    connect(&cursor, &Cursor::revealRequested, this, [this] {
        leaveBodies(0);
        m_pick = {};
        updateSelection();
        if (m_keeper.isCurrent()) bringIntoView(itemOf(selection()), false);
    });
    if (document.isOpen()) showAnalysis(true);
}

canvas::StructurePtr Canvas::structure() const {
    return m_keeper.isCurrent() && m_bodies.empty() ? scene()->structure : nullptr;
}

int Canvas::itemOf(const Selection& what) const {
    return what.node ? scene()->structure->itemOf(what.node) : scene()->structure->itemOf(what.value, m_look.at);
}

QRectF Canvas::viewRectOf(const Selection& what) const {
    const int box = m_keeper.isCurrent() ? scene()->boxOf(itemOf(what)) : -1;
    if (box < 0 || !scene()->isPresent(box, m_look.at)) return {};
    const int port = scene()->portOf(what.value, m_look.at);
    return m_camera.transform().mapRect(port < 0 ? scene()->boxRect(box)
                                                 : canvas::toQRect(scene()->output(port).label));
}

Canvas::PictureWriter Canvas::pictureWriter(bool wholeGraph) const {
    canvas::Look look = m_look;
    look.hovered = {};
    look.arrival = 1;
    if (look.isPending) {  // It asks the document, which only this thread may do.
        std::vector<bool> pending(look.at.history().nodeCount());
        for (std::size_t node = 0; node < pending.size(); ++node) pending[node] = look.isPending(NodeId(node));
        look.isPending = [pending](NodeId node) { return node.index() < pending.size() && pending[node.index()]; };
    }
    return [drawn = scene(), look, part = wholeGraph ? QRectF() : m_camera.area()](const std::filesystem::path& path,
                                                                                   const Progress& progress) {
        if (!drawn) throw Error("{}: there is no graph to draw yet", path.string());
        return writeScene(path, *drawn, look, part, progress);
    };
}

void Canvas::showAnalysis(bool another) {
    const bool afresh = another || !m_bodies.empty();
    m_bodies.clear();
    m_isOpening = m_isOpening || afresh;
    m_anchorItem = m_wantedItem = -1;
    m_wantedView.reset();
    if (another) m_wantedFolds.clear();
    m_pick = {};
    m_position = {m_cursor.stage(), m_document.stepAt(m_cursor)};
    m_keeper.show(m_document.analysis().layouts, Revision(m_document.analysis().shapes), afresh);
    update();
}

void Canvas::adoptScene(const canvas::ScenePtr& previous) {
    m_look = {};
    m_minimap.setScene(scene());
    m_breadcrumb.setCrumbs({}, 0, m_faces);  // Its links name the groups of the scene before.
    if (scene()) {
        m_camera.setSceneBounds(scene()->bounds());
        updateLook();
        updateHighlight();
        updateOverlay();
        updateMarks();
        showWantedFolds();
        if (m_isOpening) {
            const int item = openingItem();
            m_keeper.uncover(item, false);
            const int box = scene()->boxOf(item);
            m_camera.setViewSize(size());
            m_camera.openOn(box < 0 ? QRectF(scene()->bounds().center().x(), 0, 1, 1) : scene()->boxRect(box));
        } else if (previous) {
            keepInPlace(*previous);
        }
        if (const int box = scene()->boxOf(std::exchange(m_wantedItem, -1)); box >= 0)
            m_camera.follow(scene()->boxRect(box));
        showWantedView();
        m_isOpening = m_isOpening && m_keeper.isBusy();
    }
    updateCommands();
    update();
    if (m_bodies.empty() && (!previous || !scene() || previous->structure != scene()->structure))
        emit structureChanged();
    if (isSettled()) emit settled();
}

/// Moves the camera with whatever the user was looking at, so that it stays put while the rest rearranges.
void Canvas::keepInPlace(const canvas::Scene& previous) {
    const int anchor = std::exchange(m_anchorItem, -1);
    std::vector<int> candidates = previous.boxIndex.within(m_camera.area());
    // Someone who sees where the graph begins should go on seeing it.
    const bool seesTop = m_camera.area().top() <= previous.bounds().top();
    const QPointF focus(m_camera.centre().x(), seesTop ? previous.bounds().top() : m_camera.centre().y());
    std::ranges::sort(candidates, {}, [&](int box) {
        return std::pair(box != previous.boxOf(anchor), QLineF(previous.boxRect(box).center(), focus).length());
    });
    for (const int before : candidates) {
        const int after =
            scene()->boxOf(counterpartOf(previous.boxes[before].item, *previous.structure, *scene()->structure));
        if (after < 0) continue;
        const auto topOf = [](const QRectF& rect) { return QPointF(rect.center().x(), rect.top()); };
        m_camera.jumpTo(m_camera.centre() + topOf(scene()->boxRect(after)) - topOf(previous.boxRect(before)),
                        m_camera.zoom());
        return;
    }
    if (!scene()->boxes.empty()) m_camera.openOn(scene()->boxRect(std::max(scene()->boxOf(anchor), 0)));
}

int Canvas::openingItem() const {
    if (const int selected = itemOf(selection()); selected >= 0) return selected;
    if (m_look.currentItem >= 0 && m_document.stepAt(m_cursor) < m_document.lastStep(m_cursor.stage()))
        return m_look.currentItem;
    for (const Problem::Kind kind : {Problem::Kind::Conflict, Problem::Kind::UnknownOperator})
        if (const auto first = std::ranges::find(m_look.problems, kind, &canvas::Look::ItemProblem::kind);
            first != m_look.problems.end())
            return first->item;
    return m_look.at.inputs().empty() ? -1 : itemOf({.value = m_look.at.inputs().front()});
}

void Canvas::followStep() {
    const auto [stage, step] = std::exchange(m_position, {m_cursor.stage(), m_document.stepAt(m_cursor)});
    if (!m_keeper.isCurrent() || !m_bodies.empty()) return;
    updateLook();
    const bool hasStepped = stage == m_position.first && step != m_position.second;
    m_arrival.stop();
    if (hasStepped && step < m_position.second && stage == Stage::CorrectLayout) m_arrival.start();
    if (hasStepped || m_position.second < m_document.lastStep(m_position.first))
        bringIntoView(m_look.currentItem, true);
}

void Canvas::bringIntoView(int item, bool forNow) {
    if (item < 0) return;
    m_keeper.uncover(item, forNow);
    const int box = scene()->boxOf(item);
    if (m_keeper.isBusy()) {
        m_anchorItem = m_wantedItem = item;
    } else if (box >= 0 && !forNow && m_camera.zoom() < canvas::ScenePainter::readableZoom) {
        m_camera.openOn(scene()->boxRect(box));
    } else if (box >= 0) {
        m_camera.follow(scene()->boxRect(box).adjusted(0, 0, 0, 28));
    }
}

QRectF Canvas::minimapRect() const {
    return scene() && m_showMinimap->isChecked() ? m_minimap.rectIn(size(), m_camera.area()) : QRectF();
}

void Canvas::resizeEvent(QResizeEvent* /*event*/) {
    m_camera.setViewSize(size());
}

void Canvas::paintEvent(QPaintEvent* /*event*/) {
    const Theme& theme = Theme::of(palette());
    QPainter painter(this);
    painter.fillRect(rect(), theme.canvas);
    const auto say = [&](const QString& text, const QRect& where, int alignment, const QColor& colour) {
        painter.setFont(m_faces.label.font());
        if (!text.isEmpty())
            painter.fillRect(painter.boundingRect(where, alignment | Qt::TextWordWrap, text).adjusted(-5, -2, 5, 2),
                             theme.canvas);
        painter.setPen(colour);
        painter.drawText(where, alignment | Qt::TextWordWrap, text);
    };
    const QString failure =
        m_keeper.failure().isEmpty() ? QString() : tr("The graph could not be drawn: %1").arg(m_keeper.failure());
    if (!scene() || m_isOpening) {
        say(m_keeper.isBusy() ? tr("Placing the graph…") : failure, rect(), Qt::AlignCenter, theme.mutedText);
        m_breadcrumb.setCrumbs({}, 0, m_faces);
        return;
    }
    if (scene()->boxes.empty()) say(tr("This graph is empty."), rect(), Qt::AlignCenter, theme.mutedText);

    m_look.theme = &theme;
    m_look.arrival = m_arrival.state() == QAbstractAnimation::Running ? m_arrival.currentValue().toDouble() : 1;
    painter.setTransform(m_camera.transform());
    const canvas::Legend legend =
        canvas::ScenePainter(painter, *scene(), m_look, m_faces, m_camera.area(), m_camera.zoom()).paint();
    painter.resetTransform();

    legend.paint(painter, {18, height() - 20.0}, width() - 36, theme, m_faces);
    m_minimap.paint(painter, minimapRect(), m_camera.area(), m_look);
    m_breadcrumb.setCrumbs(crumbs(), width() - minimapRect().width() - 50, m_faces);
    m_breadcrumb.paint(painter, m_pointer, theme, m_faces);
    const std::string& fallback = scene()->placed.fallbackReason;
    const QString notice = m_keeper.isBusy()    ? tr("Placing the graph…")
                           : !failure.isEmpty() ? failure
                           : fallback.empty()   ? QString()
                                                : tr("Placed without Graphviz: %1").arg(canvas::oneLine(fallback));
    say(notice, rect().adjusted(width() / 2, 0, -14, -34), Qt::AlignRight | Qt::AlignBottom,
        m_keeper.isBusy() ? theme.mutedText : theme.problem);
}

}  // namespace graphstep
