#include "views/canvas/viewport.h"

#include "views/canvas/scene_painter.h"

#include <ranges>

namespace graphstep::canvas {
namespace {

/// The same item in another structure of the same model, or -1.
int counterpartOf(int item, const Structure& from, const Structure& to) {
    if (&from == &to) return item;
    const Item& old = from.items[item];
    if (old.node) return from.isInModel(old.node) ? to.itemOf(old.node) : -1;
    return to.itemOf(old.value, Revision(to.history));
}

}  // namespace

Viewport::Viewport(const Document& document, Cursor& cursor, SceneKeeper& keeper, const LookKeeper& looks)
    : m_document(document), m_cursor(cursor), m_keeper(keeper), m_looks(looks) {
    connect(&looks, &LookKeeper::stepped, this, [this](int item) { bringIntoView(item, true); });
    connect(&cursor, &Cursor::moved, this, [this] {
        if (!m_document.isOpen() || m_shown != m_cursor.subgraph() || m_picture.lock() == pictureAtCursor()) return;
        if (structure()) m_pendingFolds[m_shown] = describeFolds(*structure(), m_keeper.permanentFolds());
        show(false);
    });
}

const HistoryPtr& Viewport::pictureAtCursor() const {
    return m_document.analysisAt(m_cursor).pictureOf(m_cursor.stage().shownPass());
}

void Viewport::showAnalysis(bool another) {
    if (another) m_pendingFolds.clear();
    show(another);
}

void Viewport::showSubgraph() {
    if (structure() && !m_pendingFolds.contains(m_shown))
        m_pendingFolds[m_shown] = describeFolds(*structure(), m_keeper.permanentFolds());
    show(true);
}

void Viewport::show(bool afresh) {
    m_shown = m_cursor.subgraph();
    m_isOpening = m_isOpening || afresh;
    m_anchorItem = m_pendingItem = -1;
    m_pendingView.reset();
    m_picture = pictureAtCursor();
    m_keeper.show(pictureAtCursor(), m_document.analysisAt(m_cursor).inferred(), m_document.analysis().notation,
                  afresh);
}

void Viewport::adoptScene(const ScenePtr& previous, QSizeF viewSize) {
    const ScenePtr scene = m_keeper.scene();
    if (!scene) return;
    m_camera.setSceneBounds(scene->bounds());
    applyPendingFolds();
    m_camera.setViewSize(viewSize);
    if (m_isOpening) {
        const int item = m_looks.openingItem();
        m_keeper.uncover(item, false);
        openOn(scene->boxOf(item));
    } else if (previous) {
        keepInPlace(*previous);
    }
    if (const int box = scene->boxOf(std::exchange(m_pendingItem, -1)); box >= 0) m_camera.follow(scene->boxRect(box));
    applyPendingView();
    m_isOpening = m_isOpening && m_keeper.isBusy();
}

/// An input may lie far from any node, and a view of nothing but inputs looks empty. Then the nearest node is shown.
void Viewport::openOn(int box) {
    const Scene& scene = *m_keeper.scene();
    if (scene.boxes.empty()) return m_camera.openOn({0, 0, 1, 1});
    const QRectF wanted = scene.boxRect(std::max(box, 0));
    m_camera.openOn(wanted);
    const auto isNode = [&](int other) {
        return scene.boxes[other].shape != SceneBox::Shape::Terminal && scene.isPresent(other, m_looks.look().at);
    };
    const auto isSeen = [&](int other) { return isNode(other) && m_camera.area().contains(scene.boxRect(other)); };
    if (!m_cursor.selection().empty() || std::ranges::any_of(scene.boxesWithin(m_camera.area()), isSeen)) return;
    const auto distance = [&](int other) {
        return isNode(other) ? QLineF(scene.boxRect(other).center(), wanted.center()).length() : HUGE_VAL;
    };
    m_camera.openOn(
        scene.boxRect(std::ranges::min(std::views::iota(0, static_cast<int>(scene.boxes.size())), {}, distance)));
}

/// Moves the camera so that the box the user was looking at stays in the same place on the screen.
void Viewport::keepInPlace(const Scene& previous) {
    const Scene& scene = *m_keeper.scene();
    int anchor = std::exchange(m_anchorItem, -1);
    if (anchor < 0 && previous.structure == scene.structure && previous.folding.isSideways != scene.folding.isSideways)
        anchor = m_looks.openingItem();
    std::vector<int> candidates = previous.boxesWithin(m_camera.area());
    // If the top of the graph is in view, it stays in view.
    const bool seesTop = !previous.folding.isSideways && m_camera.area().top() <= previous.bounds().top();
    const QPointF focus(m_camera.centre().x(), seesTop ? previous.bounds().top() : m_camera.centre().y());
    std::ranges::sort(candidates, {}, [&](int box) {
        return std::pair(box != previous.boxOf(anchor), QLineF(previous.boxRect(box).center(), focus).length());
    });
    for (const int before : candidates) {
        const int after =
            scene.boxOf(counterpartOf(previous.boxes[before].item, *previous.structure, *scene.structure));
        if (after < 0) continue;
        if (previous.folding.isSideways != scene.folding.isSideways) return m_camera.openOn(scene.boxRect(after));
        const auto topOf = [](const QRectF& rect) { return QPointF(rect.center().x(), rect.top()); };
        m_camera.jumpTo(m_camera.centre() + topOf(scene.boxRect(after)) - topOf(previous.boxRect(before)),
                        m_camera.zoom());
        return;
    }
    if (!scene.boxes.empty()) m_camera.openOn(scene.boxRect(std::max(scene.boxOf(anchor), 0)));
}

std::optional<Viewpoint> Viewport::viewpoint() const {
    if (m_pendingView) return m_pendingView;
    if (!m_keeper.isCurrent() || m_isOpening) return {};
    const Scene& scene = *m_keeper.scene();
    const Structure& structure = *scene.structure;
    std::optional<Viewpoint> nearest;
    for (int box = 0; box < std::ssize(scene.boxes); ++box) {
        const NodeId node = structure.items[scene.boxes[box].item].node;
        if (!structure.isInModel(node)) continue;
        const QPointF offset = m_camera.centre() - scene.boxRect(box).center();
        if (!nearest || offset.manhattanLength() < nearest->offset.manhattanLength())
            nearest = Viewpoint{node, scene.boxes[box].group >= 0, offset, m_camera.zoom()};
    }
    return nearest;
}

void Viewport::returnTo(const Viewpoint& view) {
    m_pendingView = view;
    applyPendingView();
}

QStringList Viewport::foldState() const {
    if (m_pendingFolds.contains({})) return m_pendingFolds.at({});
    return m_shown.empty() && structure() ? describeFolds(*structure(), m_keeper.permanentFolds()) : QStringList();
}

void Viewport::restoreFolds(const QStringList& state) {
    m_pendingFolds[{}] = state;
    applyPendingFolds();
}

void Viewport::applyPendingFolds() {
    if (!structure()) return;
    if (const auto pending = m_pendingFolds.extract(m_shown); pending && !pending.mapped().isEmpty())
        setAllFolds(foldsFromDescription(*structure(), pending.mapped()));
}

void Viewport::applyPendingView() {
    if (!m_pendingView || !m_keeper.isCurrent() || m_keeper.isBusy()) return;
    const int item = m_keeper.scene()->structure->itemOf(m_pendingView->node);
    if (!m_pendingView->isFolded && m_keeper.failure().isEmpty()) m_keeper.uncover(item, false);
    if (m_keeper.isBusy()) return;
    if (const int box = m_keeper.scene()->boxOf(item); box >= 0)
        m_camera.jumpTo(m_keeper.scene()->boxRect(box).center() + m_pendingView->offset, m_pendingView->zoom);
    m_pendingView.reset();
}

void Viewport::bringIntoView(int item, bool temporarily) {
    if (item < 0) return;
    m_keeper.uncover(item, temporarily, temporarily && m_cursor.steppedFrom() ? m_cursor.group()->index : -1);
    const Scene& scene = *m_keeper.scene();
    const int box = scene.boxOf(item);
    if (m_keeper.isBusy()) {
        m_anchorItem = m_pendingItem = item;
    } else if (box >= 0 && !temporarily && m_camera.zoom() < readableZoom) {
        m_camera.openOn(scene.boxRect(box));
    } else if (box >= 0) {
        m_camera.follow(scene.boxRect(box).adjusted(0, 0, 0, 28));
    }
}

void Viewport::activate(const Hit& hit) {
    if (!m_keeper.isCurrent()) return;
    const Scene& scene = *m_keeper.scene();
    if (hit.kind == Hit::Kind::Tag) {
        emit aboutToJump();
        bringIntoView(scene.ports[scene.edges[hit.index].port].item, false);
    } else if (hit.kind == Hit::Kind::Box && scene.boxes[hit.index].group >= 0) {
        setFold(scene.boxes[hit.index].group, Fold::Open);
    } else if (hit.kind == Hit::Kind::Box) {
        if (const auto site = m_document.subgraphToEnter(m_cursor, scene.nodeOf(hit.index))) m_cursor.enter(*site);
    }
}

void Viewport::setFold(int group, Fold fold) {
    if (!m_keeper.isCurrent()) return;
    m_anchorItem = m_pendingItem = m_keeper.scene()->structure->groups[group].first;
    m_keeper.setFold(group, fold);
}

void Viewport::setAllFolds(const std::vector<Fold>& folds) {
    m_anchorItem = m_looks.selectedItem();
    m_keeper.refold({folds, m_keeper.folding().showsOnlyDataPath});
}

std::vector<ShownGroup> Viewport::groupsAround(NodeId node) const {
    std::vector<ShownGroup> groups;
    if (!structure() || m_keeper.folding().neighbourhoodOf >= 0) return groups;
    for (const int group : canvas::groupsAround(structure()->groups, structure()->itemOf(node)))
        if (const Fold fold = m_keeper.folding().folds[group]; fold != Fold::Flat)
            groups.push_back({structure()->nodeGroup(group), fold == Fold::Open});
    return groups;
}

void Viewport::closeSelectedGroup() {
    const int item = m_looks.selectedItem();
    if (item < 0) return;
    int innermost = -1;
    for (const int group : canvas::groupsAround(m_keeper.scene()->structure->groups, item)) {
        if (m_keeper.folding().folds[group] == Fold::Closed) break;
        innermost = group;
    }
    if (innermost >= 0)
        setFold(innermost, Fold::Closed);
    else if (!m_shown.empty())
        m_cursor.leaveTo(m_shown.size() - 1);
}

void Viewport::showNeighbourhood(int item) {
    Folding folding = m_keeper.folding();
    m_anchorItem = m_pendingItem = std::max(item, std::exchange(folding.neighbourhoodOf, item));
    m_keeper.refold(std::move(folding));
}

bool Viewport::stepOut() {
    if (m_keeper.isCurrent() && m_keeper.folding().neighbourhoodOf >= 0)
        showNeighbourhood(-1);
    else if (!m_shown.empty())
        m_cursor.leaveTo(m_shown.size() - 1);
    else
        return false;
    return true;
}

}  // namespace graphstep::canvas
