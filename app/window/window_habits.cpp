#include "app/session/remembered_state.h"
#include "app/session/session.h"
#include "app/window/main_window.h"
#include "app/window/notices.h"
#include "views/canvas/canvas.h"

namespace graphstep {

void MainWindow::rememberModel() const {
    if (!m_keepsArrangement || !m_workspace.document.isOpen()) return;
    const Analysis& analysis = m_workspace.document.analysis();
    const Graph& graph = *analysis.model->graph;
    RememberedState left{
        .layout = analysis.options.layout, .stage = m_workspace.cursor.stage(), .folds = m_canvas->foldState()};
    left.setSizes(analysis.options.infer, graph);
    if (const auto view = m_canvas->viewpoint(); view && view->node.index() < graph.nodeCount())
        left.view = {lastingName(graph, view->node), view->isFolded, view->offset, view->zoom};
    for (const NodeId node : m_workspace.cursor.breakpoints())
        if (node.index() < graph.nodeCount()) left.breakpoints << lastingName(graph, node);
    remember(m_session.origin().model, left);
}

void MainWindow::showOpenedModel(Session::Arrival arrival) {
    if (!m_keepsArrangement) return;
    const WindowOptions& asked = m_session.origin();
    const RememberedState left = recall(asked.model);
    const Graph& graph = *m_workspace.document.analysis().model->graph;
    Cursor& place = m_workspace.cursor;
    for (const QString& name : left.breakpoints)
        if (const NodeId node = nodeWithLastingName(graph, name); node && !place.breakpoints().contains(node))
            place.toggleBreakpoint(node);
    if (!asked.pass && !asked.step && place.stage() == Stage::InferShape) place.setStage(left.stage);
    m_canvas->restoreFolds(left.folds);
    // A conflict or a name that was asked for is selected by now, and is what the user came to see.
    if (const NodeId node = nodeWithLastingName(graph, left.view.node);
        node && !asked.step && place.selection().empty())
        m_canvas->returnTo({node, left.view.isFolded, left.view.offset, left.view.zoom});

    if (arrival == Session::Arrival::AsLeft)
        m_banner->announce(tr("The sizes and layouts are as you left them."), tr("Use the file's"), [this] {
            emit m_workspace.requests.changeOptions([](PassOptions& options) { options = {}; });
        });
    if (arrival != Session::Arrival::Reloaded) offerKeptEdits();
}

}  // namespace graphstep
