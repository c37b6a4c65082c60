#include "views/canvas/canvas.h"
#include "views/canvas/captions.h"
#include "views/state/document.h"

#include <QAction>

namespace graphstep {

namespace {

constexpr double zoomPerKey = 1.25;

}  // namespace

void Canvas::addCommands() {
    const auto add = [this](const char* name, const QString& text, const QList<QKeySequence>& keys,
                            std::function<void()> run) {
        auto* action = new QAction(text, this);
        action->setObjectName(name);
        action->setShortcuts(keys);
        // A bare key belongs to whichever widget has the focus.
        if (!keys.value(0)[0].keyboardModifiers().testFlag(Qt::ControlModifier))
            action->setShortcutContext(Qt::WidgetShortcut);
        connect(action, &QAction::triggered, this, [this, run = std::move(run)] {
            if (m_keeper.isCurrent()) run();
            updateCommands();
        });
        addAction(action);
        return action;
    };
    const auto separate = [this] {
        auto* separator = new QAction(this);
        separator->setSeparator(true);
        addAction(separator);
    };
    const auto zoomBy = [this](double factor) { m_camera.zoomAt(QRectF(rect()).center(), factor); };

    add("zoomIn", tr("Zoom In"), {Qt::CTRL | Qt::Key_Plus, Qt::CTRL | Qt::Key_Equal}, [=] { zoomBy(zoomPerKey); });
    add("zoomOut", tr("Zoom Out"), {Qt::CTRL | Qt::Key_Minus}, [=] { zoomBy(1 / zoomPerKey); });
    add("actualSize", tr("Actual Size"), {Qt::CTRL | Qt::Key_0}, [zoomBy, this] { zoomBy(1 / m_camera.zoom()); });
    add("fit", tr("Fit Graph"), {Qt::CTRL | Qt::Key_9}, [this] { m_camera.fitScene(); });
    m_showMinimap = add("minimap", tr("Minimap"), {Qt::Key_M}, [this] { update(); });
    m_showMinimap->setCheckable(true);
    m_showMinimap->setChecked(true);
    separate();

    m_needSelection = {
        add("openGroup", tr("Open Group or Body"), {Qt::Key_Return, Qt::Key_Enter},
            [this] {
                if (m_look.selectedBox >= 0) activate({canvas::Hit::Kind::Box, m_look.selectedBox});
            }),
        add("closeGroup", tr("Close Enclosing Group"), {Qt::Key_Backspace}, [this] { closeSelectedGroup(); })};
    const auto all = [this](canvas::Fold fold) { return std::vector(scene()->structure->groups.size(), fold); };
    add("foldAll", tr("Fold Groups"), {Qt::CTRL | Qt::Key_BracketLeft}, [all, this] {
        const std::vector<canvas::Fold> initial = initialFolds(*scene()->structure);
        setAllFolds(initial == all(canvas::Fold::Flat) || initial == m_keeper.folding().folds
                        ? all(canvas::Fold::Closed)
                        : initial);
    });
    add("unfoldAll", tr("Show Every Node"), {Qt::CTRL | Qt::Key_BracketRight},
        [all, this] { setAllFolds(all(canvas::Fold::Flat)); });
    m_showOnlyDataPath = add("dataPath", tr("Hide Shape Arithmetic"), {Qt::Key_H}, [this] {
        canvas::Folding folding = m_keeper.folding();
        folding.showsOnlyDataPath = !folding.showsOnlyDataPath;
        m_keeper.refold(std::move(folding));
    });
    m_showOnlyDataPath->setCheckable(true);
    separate();

    m_needSelection.push_back(add("upstream", tr("Light Up Upstream"), {Qt::Key_U},
                                  [this] { lightUp(canvas::Structure::Direction::Upstream); }));
    m_needSelection.push_back(add("downstream", tr("Light Up Downstream"), {Qt::Key_D},
                                  [this] { lightUp(canvas::Structure::Direction::Downstream); }));
    m_showNeighbourhood = add("neighbourhood", tr("Show Only the Neighbourhood"), {Qt::Key_N}, [this] {
        showNeighbourhood(m_keeper.folding().neighbourhoodOf < 0 ? selectedItem() : -1);
    });
    m_showNeighbourhood->setCheckable(true);
    updateCommands();
}

int Canvas::selectedItem() const {
    if (!m_keeper.isCurrent()) return -1;
    return m_pick.item >= 0 ? m_pick.item : itemOf(selection());
}

void Canvas::updateCommands() {
    const bool hasSelection = selectedItem() >= 0;
    const canvas::Folding& folding = m_keeper.folding();
    for (QAction* action : m_needSelection) action->setEnabled(hasSelection);
    m_showOnlyDataPath->setChecked(folding.showsOnlyDataPath);
    m_showNeighbourhood->setChecked(folding.neighbourhoodOf >= 0);
    m_showNeighbourhood->setEnabled(hasSelection || folding.neighbourhoodOf >= 0);
}

void Canvas::setFold(int group, canvas::Fold fold) {
    if (!m_keeper.isCurrent()) return;
    m_anchorItem = m_wantedItem = scene()->structure->groups[group].first;
    m_keeper.setFold(group, fold);
    update();
}

void Canvas::closeSelectedGroup() {
    if (selectedItem() < 0) return;
    int innermost = -1;
    for (const int group : groupsAround(scene()->structure->groups, selectedItem())) {
        if (m_keeper.folding().folds[group] == canvas::Fold::Closed) break;
        innermost = group;
    }
    if (innermost >= 0)
        setFold(innermost, canvas::Fold::Closed);
    else if (!m_bodies.empty())
        leaveBodies(m_bodies.size() - 1);
}

void Canvas::setAllFolds(const std::vector<canvas::Fold>& folds) {
    m_anchorItem = selectedItem();
    m_keeper.refold({folds, m_keeper.folding().showsOnlyDataPath});
    update();
}

void Canvas::lightUp(canvas::Structure::Direction direction) {
    if (selectedItem() < 0 || !m_bodies.empty()) return;
    const canvas::Structure& structure = *scene()->structure;
    const Revision& at = m_look.at;
    const bool goesUp = direction == canvas::Structure::Direction::Upstream;
    const ValueId tensor = selection().value;
    const int start = selectedItem();
    std::vector<int> starts{start};
    if (const int box = m_look.selectedBox; box >= 0 && selection().empty()) {
        for (int item = start + 1; item <= scene()->lastItem(box); ++item) starts.push_back(item);
    } else if (tensor && !goesUp && !structure.isFolded(tensor)) {
        starts.clear();  // Only this output's readers, not those of its siblings.
        for (const int index : structure.wiresOutOf[start])
            if (const canvas::Wire& wire = structure.wires[index];
                structure.exists(wire, at) && structure.valueAt(start, wire.fromPort, at) == tensor)
                starts.push_back(wire.to);
    }
    const std::vector<bool> lit = structure.reachable(starts, direction, std::numeric_limits<int>::max(), at);
    Highlight highlight;
    if (tensor) highlight.values.push_back(tensor);
    for (std::size_t item = 0; item < lit.size(); ++item)
        if (lit[item] && at.has(structure.items[item].node)) highlight.nodes.push_back(structure.items[item].node);
    for (const canvas::Wire& wire : structure.wires)
        if (lit[wire.from] && lit[wire.to] && !wire.isControl() && structure.exists(wire, at))
            highlight.values.push_back(structure.valueAt(wire.from, wire.fromPort, at));
    m_cursor.setHighlight(highlight == m_cursor.highlight() ? Highlight() : std::move(highlight));
}

void Canvas::showNeighbourhood(int item) {
    canvas::Folding folding = m_keeper.folding();
    m_anchorItem = m_wantedItem = std::max(item, std::exchange(folding.neighbourhoodOf, item));
    m_keeper.refold(std::move(folding));
    update();
}

void Canvas::enterBody(NodeId owner) {
    if (!m_look.at.has(owner) || m_look.at.node(owner).source->regions().empty()) return;
    if (m_bodies.empty()) m_wantedFolds = foldState();  // For the way back.
    m_bodies.push_back({m_look.at, owner});
    showInnermost({});
}

void Canvas::leaveBodies(std::size_t depth) {
    if (depth >= m_bodies.size()) return;
    const NodeId owner = m_bodies[depth].owner;
    m_bodies.resize(depth);
    showInnermost({.node = owner});
}

void Canvas::showInnermost(Selection selected) {
    m_selectionInBody = selected;
    m_pick = {};
    m_anchorItem = m_wantedItem = -1;
    m_isOpening = true;
    if (m_bodies.empty()) {
        m_keeper.show(m_document.analysis().layouts, Revision(m_document.analysis().shapes), true);
    } else {
        const auto& [outer, owner, index] = m_bodies.back();
        m_keeper.showBody(outer, owner, outer.node(owner).source->regions()[index].second);
    }
    update();
}

/// Undoes the narrowest thing that is in force.
void Canvas::stepOut() {
    if (!m_cursor.highlight().empty())
        m_cursor.setHighlight({});
    else if (m_keeper.isCurrent() && m_keeper.folding().neighbourhoodOf >= 0)
        showNeighbourhood(-1);
    else if (!m_bodies.empty())
        leaveBodies(m_bodies.size() - 1);
    else
        select({});
}

std::vector<canvas::Breadcrumb::Crumb> Canvas::crumbs() {
    if (!m_keeper.isCurrent()) return {};
    const canvas::Structure& structure = *scene()->structure;
    std::vector<canvas::Breadcrumb::Crumb> path{{tr("Model")}};
    for (std::size_t depth = 0; depth < m_bodies.size(); ++depth) {
        const Body& body = m_bodies[depth];
        const auto regions = body.outer.node(body.owner).source->regions();
        path.back().follow = [this, depth] { leaveBodies(depth); };
        path.push_back({canvas::oneLine(body.outer.link(body.owner).text + ": " + regions[body.index].first)});
        if (depth + 1 < m_bodies.size() || regions.size() == 1) continue;
        const std::size_t next = (body.index + 1) % regions.size();
        path.push_back({tr("switch to %1").arg(canvas::oneLine(regions[next].first)), [this, next] {
                            m_bodies.back().index = next;
                            showInnermost({});
                        }});
        return path;
    }
    if (const int centre = scene()->folding.neighbourhoodOf; centre >= 0) {
        path.back().follow = [this] { showNeighbourhood(-1); };
        const canvas::BoxCaption caption = itemCaption(structure, centre, Revision(structure.history));
        path.push_back({tr("around %1").arg(caption.name.isEmpty() ? caption.title : caption.name)});
        return path;
    }
    // Each link closes the level beneath it.
    for (int frame = 0; frame < std::ssize(scene()->frames); ++frame) {
        const QRectF rect = canvas::toQRect(scene()->placed.frames[frame]);
        if (rect.top() > m_camera.centre().y() || rect.bottom() < m_camera.centre().y()) continue;
        const int group = scene()->frames[frame];
        path.back().follow = [this, group] { setFold(group, canvas::Fold::Closed); };
        path.push_back({canvas::oneLine(structure.groups[group].title)});
    }
    return path.size() > 1 ? path : std::vector<canvas::Breadcrumb::Crumb>();
}

}  // namespace graphstep
