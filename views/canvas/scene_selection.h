#pragma once

#include "views/canvas/body_stack.h"

namespace graphstep::canvas {

/// What is selected on the canvas: the cursor's selection, or inside a body one of its own.
class SceneSelection final : public QObject {
    Q_OBJECT
public:
    SceneSelection(Cursor& cursor, const BodyStack& bodies);

    Selection current() const { return isInBody() ? m_inBody : m_cursor.selection(); }
    bool isInBody() const { return !m_bodies.empty(); }
    /// The item whose box was chosen, or -1. A Selection cannot name a group or an output of the graph.
    int pickedItem() const { return m_pick.item; }

    void select(const Scene& scene, const Hit& hit, const Revision& at);
    void clearPick() { m_pick = {}; }
    /// Asks why an axis of the selected tensor has its size.
    void askAbout(int axis);

signals:
    void changed();

private:
    struct Pick {
        Selection with;  ///< The pick lasts while this is selected.
        int item = -1;
    };

    Cursor& m_cursor;
    const BodyStack& m_bodies;
    Selection m_inBody;
    Pick m_pick;
};

}  // namespace graphstep::canvas
