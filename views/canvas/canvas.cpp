#include "views/canvas/canvas.h"

#include "core/ir/error.h"
#include "views/canvas/captions.h"
#include "views/canvas/picture.h"
#include "views/canvas/scene_painter.h"
#include "views/state/document.h"

#include <QAction>
#include <QPainter>

#include <cmath>

namespace graphstep {

using namespace canvas;

namespace {

constexpr int arrivalMilliseconds = 260;

/// The same item in another structure of the same model, or -1.
int counterpartOf(int item, const Structure& from, const Structure& to) {
    if (&from == &to) return item;
    const Item& old = from.items[item];
    if (old.node) return old.node.index() < from.history->base()->nodeCount() ? to.itemOf(old.node) : -1;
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
    connect(&m_camera, &Camera::moved, this, qOverload<>(&QWidget::update));
    connect(&m_keeper, &SceneKeeper::changed, this, &Canvas::adoptScene);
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

StructurePtr Canvas::structure() const {
    return m_keeper.isCurrent() && m_bodies.empty() ? scene()->structure : nullptr;
}

int Canvas::itemOf(const Selection& what) const {
    return what.node ? scene()->structure->itemOf(what.node) : scene()->structure->itemOf(what.value, m_look.at);
}

QRectF Canvas::viewRectOf(const Selection& what) const {
    const int box = m_keeper.isCurrent() ? scene()->boxOf(itemOf(what)) : -1;
    if (box < 0 || !scene()->isPresent(box, m_look.at)) return {};
    const int port = scene()->portOf(what.value, m_look.at);
    return m_camera.transform().mapRect(port < 0 ? scene()->boxRect(box) : toQRect(scene()->output(port).label));
}

std::function<void(const std::filesystem::path&)> Canvas::pictureWriter(bool wholeGraph) const {
    Look look = m_look;
    look.hovered = {};
    look.arrival = 1;
    if (look.isPending) {  // It asks the document, which only this thread may do.
        std::vector<bool> pending(look.at.history().nodeCount());
        for (std::size_t node = 0; node < pending.size(); ++node) pending[node] = look.isPending(NodeId(node));
        look.isPending = [pending](NodeId node) { return node.index() < pending.size() && pending[node.index()]; };
    }
    return [drawn = scene(), look, part = wholeGraph ? QRectF() : m_camera.area()](const std::filesystem::path& path) {
        if (!drawn) throw Error("{}: there is no graph to draw yet", path.string());
        writeScene(path, *drawn, look, part);
    };
}

void Canvas::showAnalysis(bool another) {
    const bool afresh = another || !m_bodies.empty();
    m_bodies.clear();
    m_isOpening = m_isOpening || afresh;
    m_anchorItem = m_wantedItem = -1;
    m_wantedView.reset();
    m_pick = {};
    m_position = {m_cursor.stage(), m_document.stepAt(m_cursor)};
    m_keeper.show(m_document.analysis().layouts, Revision(m_document.analysis().shapes), afresh);
    update();
}

void Canvas::adoptScene(const ScenePtr& previous) {
    m_look = {};
    m_minimap.setScene(scene());
    if (scene()) {
        m_camera.setSceneBounds(scene()->bounds());
        updateLook();
        updateHighlight();
        updateOverlay();
        updateMarks();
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
void Canvas::keepInPlace(const Scene& previous) {
    const int anchor = std::exchange(m_anchorItem, -1);
    std::vector<int> candidates = previous.boxIndex.within(m_camera.area());
    std::ranges::sort(candidates, {}, [&](int box) {
        return std::pair(box != previous.boxOf(anchor),
                         QLineF(previous.boxRect(box).center(), m_camera.centre()).length());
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
    // An unknown operator is no reason to hide where the graph begins, but a conflict is what the user came for.
    const auto conflict = std::ranges::find(m_look.problems, Problem::Kind::Conflict, &Look::ItemProblem::kind);
    if (conflict != m_look.problems.end()) return conflict->item;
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
    } else if (box >= 0 && !forNow && m_camera.zoom() < ScenePainter::readableZoom) {
        m_camera.openOn(scene()->boxRect(box));
    } else if (box >= 0) {
        m_camera.follow(scene()->boxRect(box).adjusted(0, 0, 0, 28));
    }
}

void Canvas::updateLook() {
    if (!m_keeper.isCurrent()) return;
    const Structure& structure = *scene()->structure;
    const Analysis& analysis = m_document.analysis();
    m_look.problems.clear();
    m_look.isPending = nullptr;
    if (m_bodies.empty()) {
        const Stage stage = m_cursor.stage();
        m_look.at = m_document.revisionAt(m_cursor);
        m_look.layoutsAt = stage < Stage::CorrectLayout ? Revision(analysis.layouts, StepId(0)) : m_look.at;
        m_look.fadesUnreached = stage != Stage::Model;
        m_look.currentItem = structure.itemOf(m_document.currentNode(m_cursor));
        if (stage != Stage::InferShape) m_look.addProblems(structure, Revision(analysis.shapes));
        if (stage != Stage::Model) m_look.addProblems(structure, m_look.at);
        if (stage == Stage::Run && m_document.run()) {
            m_look.isPending = [this](NodeId node) { return !m_document.reached(m_cursor, node); };
            m_look.addFailures(structure, m_document.run()->record);
        }
    } else {
        m_look.at = m_look.layoutsAt = Revision(structure.history);
        m_look.addProblems(structure, m_look.at);
    }
    updateSelection();
}

void Canvas::updateSelection() {
    if (!m_keeper.isCurrent()) return;
    const Selection what = selection();
    if (m_pick.with != what) m_pick = {};
    const int item = itemOf(what);
    const bool isBox = item >= 0 && (what.node || scene()->structure->items[item].kind == Item::Kind::Source ||
                                     scene()->structure->isFolded(what.value));
    m_look.selectedValue = what.value;
    m_look.selectedBox = scene()->boxOf(m_pick.item >= 0 ? m_pick.item : isBox ? item : -1);
    const int box = m_look.selectedBox;
    if (box >= 0 && scene()->isPresent(box, m_look.at))
        setAccessibleDescription(tipLines({Hit::Kind::Box, box}).join(", "));
    else
        setAccessibleDescription(
            m_look.at.has(what.value) ? valueTip(*scene()->structure, what.value, m_look).join(", ") : QString());
    updateCommands();
    update();
}

void Canvas::updateHighlight() {
    if (!m_keeper.isCurrent() || !m_bodies.empty()) return;
    const Highlight& highlight = m_cursor.highlight();
    const Structure& structure = *scene()->structure;
    m_look.litBoxes.assign(highlight.empty() ? 0 : scene()->boxes.size(), false);
    m_look.litValues.assign(highlight.empty() ? 0 : structure.history->valueCount(), false);
    const auto light = [&](int item) {
        if (scene()->boxOf(item) >= 0) m_look.litBoxes[scene()->boxOf(item)] = true;
    };
    for (const NodeId node : highlight.nodes) light(structure.itemOf(node));
    for (const ValueId value : highlight.values) {
        const int item = structure.itemOf(value, m_look.at);
        if (item < 0) continue;
        m_look.litValues[value.index()] = true;
        if (structure.items[item].kind == Item::Kind::Source) light(item);
    }
    for (int item = static_cast<int>(structure.items.size()) - 1; item >= 0 && !highlight.empty(); --item) {
        if (structure.items[item].kind != Item::Kind::Sink) break;
        if (const ValueId value = structure.valueAt(item, 0, m_look.at); value && m_look.litValues[value.index()])
            light(item);
    }
    update();
}

/// A closed group takes the colour of its hottest node.
void Canvas::updateOverlay() {
    if (!m_keeper.isCurrent() || !m_bodies.empty()) return;
    const std::vector<double>& numbers = m_cursor.overlay().byNode;
    double largest = 0;
    for (const double number : numbers) largest = std::isfinite(number) ? std::max(largest, number) : largest;
    m_look.heat.assign(numbers.empty() ? 0 : scene()->boxes.size(), NAN);
    for (std::size_t node = 0; node < numbers.size(); ++node)
        if (const int box = scene()->boxOf(scene()->structure->itemOf(NodeId(node)));
            box >= 0 && !std::isnan(numbers[node]))
            m_look.heat[box] =
                std::fmax(m_look.heat[box], largest > 0 ? static_cast<float>(numbers[node] / largest) : 0.0F);
    const Overlay& overlay = m_cursor.overlay();
    m_look.heatTitle =
        overlay.largestText.isEmpty() ? overlay.title : tr("%1, up to %2").arg(overlay.title, overlay.largestText);
    update();
}

void Canvas::updateMarks() {
    if (!m_keeper.isCurrent() || !m_bodies.empty()) return;
    m_look.breakpointBoxes.clear();
    for (const NodeId node : m_cursor.breakpoints())
        m_look.breakpointBoxes.insert(scene()->boxOf(itemOf({.node = node})));
    m_look.cutValues = m_cursor.cut().from;
    m_look.cutValues.insert(m_cursor.cut().until.begin(), m_cursor.cut().until.end());
    update();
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
    const Legend legend = ScenePainter(painter, *scene(), m_look, m_faces, m_camera.area(), m_camera.zoom()).paint();
    painter.resetTransform();

    legend.paint(painter, {18, height() - 20.0}, theme, m_faces);
    m_minimap.paint(painter, minimapRect(), m_camera.area(), m_look);
    m_breadcrumb.setCrumbs(crumbs(), width() - minimapRect().width() - 50, m_faces);
    m_breadcrumb.paint(painter, m_pointer, theme, m_faces);
    const std::string& fallback = scene()->placed.fallbackReason;
    const QString notice = m_keeper.isBusy()    ? tr("Placing the graph…")
                           : !failure.isEmpty() ? failure
                           : fallback.empty()   ? QString()
                                                : tr("Placed without Graphviz: %1").arg(oneLine(fallback));
    say(notice, rect().adjusted(width() / 2, 0, -14, -34), Qt::AlignRight | Qt::AlignBottom,
        m_keeper.isBusy() ? theme.mutedText : theme.problem);
}

}  // namespace graphstep
