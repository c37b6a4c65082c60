#pragma once

#include "views/canvas/scene.h"
#include "views/state/cursor.h"

namespace graphstep::canvas {

/// What is selected on the canvas: the cursor's selection, and the box by which it was chosen.
class SceneSelection final : public QObject {
    Q_OBJECT
public:
    explicit SceneSelection(Cursor& cursor);

    Selection current() const { return m_cursor.selection(); }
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
    Pick m_pick;
};

}  // namespace graphstep::canvas
