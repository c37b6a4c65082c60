#include "app/window/persistence.h"

#include "app/session/remembered_state.h"
#include "app/window/examples.h"
#include "app/window/notices.h"
#include "views/canvas/canvas.h"
#include "views/common/controls.h"
#include "views/common/format.h"

#include <QFileInfo>
#include <QMainWindow>
#include <QSettings>

namespace graphstep {

Persistence::Persistence(Session& session, Canvas& canvas, Banner& banner, QMainWindow& window)
    : m_session(session), m_workspace(session.workspace()), m_canvas(canvas), m_banner(banner), m_window(window) {
    connect(&session, &Session::opened, this, &Persistence::addRecentFile);
    connect(&session, &Session::leaving, this, &Persistence::saveModelState);
    connect(&session, &Session::arrived, this, &Persistence::restoreModelState);
}

void Persistence::enable() {
    const QSettings settings;
    m_isEnabled = true;
    m_session.recallOptions();
    m_window.restoreGeometry(settings.value("window/geometry").toByteArray());
    m_canvas.sidewaysAction()->setChecked(settings.value("window/sideways").toBool());
    m_dockState = settings.value("window/docks").toByteArray();
}

void Persistence::save() const {
    if (!m_isEnabled) return;
    saveModelState();
    QSettings settings;
    settings.setValue("window/geometry", m_window.saveGeometry());
    settings.setValue("window/sideways", m_canvas.sidewaysAction()->isChecked());
    if (m_workspace.document.isOpen()) settings.setValue("window/docks", m_window.saveState());
}

void Persistence::addRecentFile() const {
    if (!m_isEnabled) return;
    const std::filesystem::path& path = m_session.origin().model;
    rememberFile(path);
    if (!isExample(path)) startFileDialogsIn(QFileInfo(pathText(path)).absolutePath());
}

void Persistence::saveModelState() const {
    if (!m_isEnabled || !m_workspace.document.isOpen()) return;
    const Analysis& analysis = m_workspace.document.analysis();
    const Graph& graph = *analysis.model->graph;
    RememberedState state{.layout = analysis.options.layout,
                          .simplify = analysis.options.simplify,
                          .convert = analysis.options.convert,
                          .sources = m_session.inputs(),
                          .labels = m_session.origin().labels,
                          .stage = m_workspace.cursor.stage(),
                          .folds = m_canvas.foldState()};
    state.setSizes(analysis.options.infer, graph);
    if (const auto view = m_canvas.viewpoint();
        view && m_workspace.cursor.subgraph().empty() && view->node.index() < graph.nodeCount())
        state.view = {lastingName(graph, view->node), view->isFolded, view->offset, view->zoom};
    for (const auto& [path, node] : m_workspace.cursor.breakpoints())
        if (const Revision holder = analysis.inferred().subgraph(path); holder.has(node))
            state.breakpoints << qtText(subgraphPrefix(graph, path)) + lastingName(*holder.history().base(), node);
    remember(m_session.origin().model, state);
}

void Persistence::restoreModelState(Session::Arrival arrival) {
    if (!m_isEnabled) return;
    const WindowOptions& asked = m_session.origin();
    const RememberedState state = recall(asked.model);
    const Graph& graph = *m_workspace.document.analysis().model->graph;
    Cursor& cursor = m_workspace.cursor;
    if (!state.breakpoints.isEmpty())
        forEachGraph(m_workspace.document.analysis().inferred(),
                     [&](const Revision& each, const SubgraphPath& path, const std::string& prefix) {
                         for (const QString& name : state.breakpoints) {
                             if (!name.startsWith(qtText(prefix))) continue;
                             const NodeAddress node{
                                 path, nodeWithLastingName(*each.history().base(), name.mid(qtText(prefix).size()))};
                             if (node && !cursor.breakpoints().contains(node)) cursor.toggleBreakpoint(node);
                         }
                     });
    if (!asked.pass && !asked.step && cursor.stage() == shapePass()) cursor.setStage(state.stage);
    m_canvas.restoreFolds(state.folds);
    // A conflict or a --select name is selected by now, and takes priority over the remembered view.
    if (const NodeId node = nodeWithLastingName(graph, state.view.node);
        node && !asked.step && cursor.selection().empty())
        m_canvas.returnTo({node, state.view.isFolded, state.view.offset, state.view.zoom});

    if (arrival == Session::Arrival::AsLeft)
        m_banner.announce(tr("The sizes, layouts and passes are as you left them."), tr("Use the file's"), [this] {
            emit m_workspace.requests.changeOptions([](PassOptions& options) { options = {}; });
        });
}

}  // namespace graphstep
