#include "app/window/trail.h"

#include <QAction>
#include <QMouseEvent>

namespace graphstep {
namespace {

constexpr std::size_t longestTrail = 200;

}  // namespace

Trail::Trail(const Workspace& workspace, Canvas& canvas, QObject* parent)
    : QObject(parent), back(new QAction(tr("Back"), this)), forward(new QAction(tr("Forward"), this)),
      m_workspace(workspace), m_canvas(canvas) {
    back->setShortcuts({Qt::ALT | Qt::Key_Left, Qt::Key_Back});
    forward->setShortcuts({Qt::ALT | Qt::Key_Right, Qt::Key_Forward});
    connect(back, &QAction::triggered, this, [this] { travel(m_behind, m_ahead); });
    connect(forward, &QAction::triggered, this, [this] { travel(m_ahead, m_behind); });
    connect(&canvas, &Canvas::aboutToJump, this, &Trail::leavePlace);
    connect(&workspace.cursor, &Cursor::selectionChanged, this, [this] {
        if (m_graph != m_workspace.cursor.subgraph() || m_selection != m_workspace.cursor.selection()) leavePlace();
    });
    connect(&workspace.document, &Document::analysisChanged, this, &Trail::dropStalePlaces);
    updateCommands();
}

bool Trail::eventFilter(QObject* /*watched*/, QEvent* event) {
    const QEvent::Type type = event->type();
    if (type != QEvent::MouseButtonPress && type != QEvent::MouseButtonRelease && type != QEvent::MouseButtonDblClick)
        return false;
    const Qt::MouseButton button = static_cast<QMouseEvent*>(event)->button();
    if (button != Qt::BackButton && button != Qt::ForwardButton) return false;
    if (type == QEvent::MouseButtonPress) (button == Qt::BackButton ? back : forward)->trigger();
    return true;
}

void Trail::leavePlace() {
    const bool stays = m_graph == m_workspace.cursor.subgraph();
    const Place left{std::exchange(m_graph, m_workspace.cursor.subgraph()),
                     std::exchange(m_selection, m_workspace.cursor.selection()), m_canvas.viewpoint()};
    if (stays && left.selection.empty() && !left.view) return;
    if (m_behind.size() == longestTrail) m_behind.erase(m_behind.begin());
    m_behind.push_back(left);
    m_ahead.clear();
    updateCommands();
}

void Trail::travel(std::vector<Place>& from, std::vector<Place>& to) {
    if (from.empty()) return;
    const Place place = from.back();
    from.pop_back();
    to.push_back(
        {std::exchange(m_graph, place.graph), std::exchange(m_selection, place.selection), m_canvas.viewpoint()});
    if (place.view) {
        if (place.graph != m_workspace.cursor.subgraph()) m_workspace.cursor.reveal(place.graph, place.selection);
        m_workspace.cursor.select(place.selection);
        m_canvas.returnTo(*place.view);
    } else {
        m_workspace.cursor.reveal(place.graph, place.selection);
    }
    updateCommands();
}

/// Ids past the model's own belong to one run of the passes.
void Trail::dropStalePlaces(bool all) {
    const auto isStale = [&](const Place& place) {
        const Revision graph = m_workspace.document.analysis().inferred().subgraph(place.graph);
        const auto isGone = [&](auto id) { return id && !graph.has(id); };
        return all || !graph || isGone(place.selection.node) || isGone(place.selection.value) ||
               (place.view && isGone(place.view->node));
    };
    std::erase_if(m_behind, isStale);
    std::erase_if(m_ahead, isStale);
    updateCommands();
}

void Trail::updateCommands() {
    back->setEnabled(!m_behind.empty());
    forward->setEnabled(!m_ahead.empty());
}

}  // namespace graphstep
