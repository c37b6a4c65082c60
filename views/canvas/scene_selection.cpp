#include "views/canvas/scene_selection.h"

namespace graphstep::canvas {

SceneSelection::SceneSelection(Cursor& cursor) : m_cursor(cursor) {
    connect(&cursor, &Cursor::selectionChanged, this, [this] {
        if (m_pick.with != current() || (current().empty() && (!m_cursor.group() || m_cursor.steppedFrom())))
            clearPick();
        emit changed();
    });
}

void SceneSelection::select(const Scene& scene, const Hit& hit, const Revision& at) {
    const bool isBox = hit.kind == Hit::Kind::Box;
    const Selection what{isBox ? scene.nodeOf(hit.index) : NodeId(), scene.valueOf(hit, at)};
    m_pick = {what, isBox ? scene.boxes[hit.index].item : -1};
    if (const int group = isBox ? scene.boxes[hit.index].group : -1; group >= 0)
        m_cursor.selectGroup(scene.structure->nodeGroup(group));
    else
        m_cursor.select(what);
    emit changed();
}

void SceneSelection::askAbout(int axis) {
    m_cursor.ask({current().value, axis});
}

}  // namespace graphstep::canvas
