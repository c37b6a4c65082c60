#include "views/canvas/canvas_commands.h"

#include <QAction>
#include <QWidget>

namespace graphstep::canvas {
namespace {

constexpr double zoomPerKey = 1.25;

}  // namespace

CanvasCommands::CanvasCommands(QWidget& widget, Cursor& cursor, SceneKeeper& keeper, const SceneSelection& selection,
                               const LookKeeper& looks, Viewport& viewport)
    : m_widget(widget), m_cursor(cursor), m_keeper(keeper), m_selection(selection), m_looks(looks),
      m_viewport(viewport) {
    addZoomCommands();
    addSeparator();
    addFoldCommands();
    addSeparator();
    addDependencyCommands();
    connect(&looks, &LookKeeper::selectionChanged, this, &CanvasCommands::updateActions);
    updateActions();
}

QAction* CanvasCommands::add(const char* name, const QString& text, const QList<QKeySequence>& keys,
                             std::function<void()> run) {
    auto* action = new QAction(text, &m_widget);
    action->setObjectName(name);
    action->setShortcuts(keys);
    // A key without Ctrl belongs to whichever widget has the focus.
    if (!keys.value(0)[0].keyboardModifiers().testFlag(Qt::ControlModifier))
        action->setShortcutContext(Qt::WidgetShortcut);
    connect(action, &QAction::triggered, this, [this, run = std::move(run)] {
        if (m_keeper.isCurrent()) run();
        updateActions();
    });
    m_widget.addAction(action);
    return action;
}

void CanvasCommands::addSeparator() {
    auto* separator = new QAction(&m_widget);
    separator->setSeparator(true);
    m_widget.addAction(separator);
}

void CanvasCommands::addZoomCommands() {
    const auto zoomBy = [this](double factor) { m_viewport.camera().zoomAt(QRectF(m_widget.rect()).center(), factor); };
    add("zoomIn", tr("Zoom In"), {Qt::CTRL | Qt::Key_Plus, Qt::CTRL | Qt::Key_Equal}, [=] { zoomBy(zoomPerKey); });
    add("zoomOut", tr("Zoom Out"), {Qt::CTRL | Qt::Key_Minus}, [=] { zoomBy(1 / zoomPerKey); });
    add("actualSize", tr("Actual Size"), {Qt::CTRL | Qt::Key_0},
        [zoomBy, this] { zoomBy(1 / m_viewport.camera().zoom()); });
    add("fit", tr("Fit Graph"), {Qt::CTRL | Qt::Key_9}, [this] { m_viewport.camera().fitScene(); });
    QAction* minimap = add("minimap", tr("Minimap"), {Qt::Key_M}, [] {});
    minimap->setCheckable(true);
    minimap->setChecked(true);
    connect(minimap, &QAction::toggled, this, &CanvasCommands::minimapToggled);
    QAction* sideways = add("sideways", tr("Left to Right"), {Qt::CTRL | Qt::Key_L}, [] {});
    sideways->setCheckable(true);
    connect(sideways, &QAction::toggled, &m_keeper, &SceneKeeper::setSideways);
}

void CanvasCommands::addFoldCommands() {
    m_needSelection = {add("openGroup", tr("Open Group or Subgraph"), {Qt::Key_Return, Qt::Key_Enter},
                           [this] {
                               if (const int box = m_looks.look().selectedBox; box >= 0)
                                   m_viewport.activate({Hit::Kind::Box, box});
                           }),
                       add("closeGroup", tr("Close Enclosing Group"), {Qt::Key_Backspace},
                           [this] { m_viewport.closeSelectedGroup(); })};
    const auto all = [this](Fold fold) { return std::vector(m_keeper.scene()->structure->groups.size(), fold); };
    add("foldAll", tr("Fold Groups"), {Qt::CTRL | Qt::Key_BracketLeft}, [all, this] {
        const std::vector<Fold> initial = initialFolds(*m_keeper.scene()->structure);
        m_viewport.setAllFolds(initial == all(Fold::Flat) || initial == m_keeper.folding().folds ? all(Fold::Closed)
                                                                                                 : initial);
    });
    add("unfoldAll", tr("Show Every Node"), {Qt::CTRL | Qt::Key_BracketRight},
        [all, this] { m_viewport.setAllFolds(all(Fold::Flat)); });
    m_showOnlyDataPath = add("dataPath", tr("Hide Shape Arithmetic"), {Qt::Key_H}, [this] {
        Folding folding = m_keeper.folding();
        folding.showsOnlyDataPath = !folding.showsOnlyDataPath;
        m_keeper.refold(std::move(folding));
    });
    m_showOnlyDataPath->setCheckable(true);
}

void CanvasCommands::addDependencyCommands() {
    m_needSelection.push_back(add("upstream", tr("Highlight Upstream"), {Qt::Key_U},
                                  [this] { toggleHighlight(Structure::Direction::Upstream); }));
    m_needSelection.push_back(add("downstream", tr("Highlight Downstream"), {Qt::Key_D},
                                  [this] { toggleHighlight(Structure::Direction::Downstream); }));
    m_showNeighbourhood = add("neighbourhood", tr("Show Only the Neighbourhood"), {Qt::Key_N}, [this] {
        m_viewport.showNeighbourhood(m_keeper.folding().neighbourhoodOf < 0 ? m_looks.selectedItem() : -1);
    });
    m_showNeighbourhood->setCheckable(true);
}

void CanvasCommands::updateActions() {
    const bool hasSelection = m_looks.selectedItem() >= 0;
    const Folding& folding = m_keeper.folding();
    for (QAction* action : m_needSelection) action->setEnabled(hasSelection);
    m_showOnlyDataPath->setChecked(folding.showsOnlyDataPath);
    m_showNeighbourhood->setChecked(folding.neighbourhoodOf >= 0);
    m_showNeighbourhood->setEnabled(hasSelection || folding.neighbourhoodOf >= 0);
}

void CanvasCommands::toggleHighlight(Structure::Direction direction) {
    const int start = m_looks.selectedItem();
    if (start < 0) return;
    const Structure& structure = *m_keeper.scene()->structure;
    const Revision& at = m_looks.look().at;
    const bool goesUp = direction == Structure::Direction::Upstream;
    const ValueId tensor = m_selection.current().value;
    std::vector<int> starts{start};
    if (const int box = m_looks.look().selectedBox; box >= 0 && m_selection.current().empty()) {
        for (int item = start + 1; item <= m_keeper.scene()->lastItem(box); ++item) starts.push_back(item);
    } else if (tensor && !goesUp && !structure.isFolded(tensor)) {
        starts.clear();  // Only this output's readers, not those of the node's other outputs.
        for (const int index : structure.wiresOutOf[start])
            if (const Wire& wire = structure.wires[index];
                structure.exists(wire, at) && structure.valueAt(start, wire.fromPort, at) == tensor)
                starts.push_back(wire.to);
    }
    const std::vector<bool> lit = structure.reachable(starts, direction, std::numeric_limits<int>::max(), at);
    Highlight highlight;
    if (tensor) highlight.values.push_back(tensor);
    for (std::size_t item = 0; item < lit.size(); ++item)
        if (lit[item] && at.has(structure.items[item].node)) highlight.nodes.push_back(structure.items[item].node);
    for (const Wire& wire : structure.wires)
        if (lit[wire.from] && lit[wire.to] && !wire.isControl() && structure.exists(wire, at))
            highlight.values.push_back(structure.valueAt(wire.from, wire.fromPort, at));
    m_cursor.setHighlight(highlight == m_cursor.highlight() ? Highlight() : std::move(highlight));
}

}  // namespace graphstep::canvas
