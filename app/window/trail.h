#pragma once

#include "views/canvas/canvas.h"
#include "views/state/workspace.h"

namespace graphstep {

/// Back and forward through what was selected, each with the view that the canvas had of it.
class Trail final : public QObject {
public:
    Trail(const Workspace& workspace, Canvas& canvas, QObject* parent);

    QAction* const back;
    QAction* const forward;

    /// Installed on a window, it takes the mouse's side buttons before any widget can.
    bool eventFilter(QObject* watched, QEvent* event) override;

private:
    struct Place {
        SubgraphPath graph;
        Selection selection;
        std::optional<canvas::Viewpoint> view;
    };

    void leavePlace();
    void travel(std::vector<Place>& from, std::vector<Place>& to);
    void dropStalePlaces(bool all);
    void updateCommands();

    const Workspace m_workspace;
    Canvas& m_canvas;
    SubgraphPath m_graph;
    Selection m_selection;
    std::vector<Place> m_behind;
    std::vector<Place> m_ahead;
};

}  // namespace graphstep
