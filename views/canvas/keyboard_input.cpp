#include "views/canvas/keyboard_input.h"

#include <QKeyEvent>

namespace graphstep::canvas {
namespace {

constexpr double pixelsPerArrowKey = 110;

}  // namespace

KeyboardInput::KeyboardInput(QObject& widget, Cursor& cursor, const SceneKeeper& keeper, SceneSelection& selection,
                             const Look& look, Viewport& viewport)
    : m_cursor(cursor), m_keeper(keeper), m_selection(selection), m_look(look), m_viewport(viewport) {
    widget.installEventFilter(this);
}

bool KeyboardInput::eventFilter(QObject* /*watched*/, QEvent* event) {
    if (event->type() != QEvent::KeyPress) return false;
    const auto* key = static_cast<QKeyEvent*>(event);
    const bool isSideways = m_keeper.folding().isSideways;
    const QSizeF seen = 0.85 * m_camera.area().size() * m_camera.zoom();
    const QPointF page = isSideways ? QPointF(seen.width(), 0) : QPointF(0, seen.height());
    const auto arrow = [&](Walk way, QPointF direction) {
        if (key->modifiers().testFlag(Qt::ControlModifier))
            m_camera.panBy(-pixelsPerArrowKey * direction);
        else
            walk(way, key->modifiers().testFlag(Qt::ShiftModifier));
    };
    const auto showBox = [&](bool isLast) {
        if (const ScenePtr& scene = m_keeper.scene(); scene && !scene->boxes.empty())
            m_camera.follow(scene->boxRect(isLast ? static_cast<int>(scene->boxes.size()) - 1 : 0));
    };
    switch (key->key()) {
    case Qt::Key_Up: arrow(isSideways ? Walk::Left : Walk::Up, {0, -1}); break;
    case Qt::Key_Down: arrow(isSideways ? Walk::Right : Walk::Down, {0, 1}); break;
    case Qt::Key_Left: arrow(isSideways ? Walk::Up : Walk::Left, {-1, 0}); break;
    case Qt::Key_Right: arrow(isSideways ? Walk::Down : Walk::Right, {1, 0}); break;
    case Qt::Key_PageUp: m_camera.panBy(page); break;
    case Qt::Key_PageDown: m_camera.panBy(-page); break;
    case Qt::Key_Home: showBox(false); break;
    case Qt::Key_End: showBox(true); break;
    case Qt::Key_Escape: escape(); break;
    default: return false;
    }
    return true;
}

void KeyboardInput::walk(Walk way, bool toTensor) {
    if (!m_keeper.isCurrent() || m_keeper.scene()->boxes.empty()) return;
    const Scene& scene = *m_keeper.scene();
    const int port = scene.portOf(m_look.selectedValue, m_look.at);
    const Hit from = m_look.selectedBox >= 0 ? Hit{Hit::Kind::Box, m_look.selectedBox}
                     : port >= 0             ? Hit{Hit::Kind::Port, port}
                                             : Hit();
    const Hit to = from.kind == Hit::Kind::Nothing ? firstBoxIn(scene, m_camera.area(), m_look.at)
                                                   : neighbour(scene, from, way, toTensor, m_look.at);
    if (to.kind == Hit::Kind::Nothing) return;
    m_camera.follow(to.kind == Hit::Kind::Box ? scene.boxRect(to.index) : scene.labelRect(to.index));
    m_selection.select(scene, to, m_look.at);
}

void KeyboardInput::escape() {
    if (!m_cursor.highlight().empty())
        m_cursor.setHighlight({});
    else if (!m_viewport.stepOut() && m_keeper.isCurrent())
        m_selection.select(*m_keeper.scene(), {}, m_look.at);
}

}  // namespace graphstep::canvas
