#pragma once

#include "views/canvas/navigation.h"
#include "views/canvas/viewport.h"

namespace graphstep::canvas {

/// Handles a widget's navigation keys. Keys that a menu lists belong to CanvasCommands.
class KeyboardInput final : public QObject {
public:
    KeyboardInput(QObject& widget, Cursor& cursor, const SceneKeeper& keeper, SceneSelection& selection,
                  const Look& look, Viewport& viewport);

    bool eventFilter(QObject* watched, QEvent* event) override;

private:
    void walk(Walk way, bool toTensor);
    /// Clears the highlight, or else steps out of a neighbourhood or a subgraph, or else clears the selection.
    void escape();

    Cursor& m_cursor;
    const SceneKeeper& m_keeper;
    SceneSelection& m_selection;
    const Look& m_look;
    Viewport& m_viewport;
    Camera& m_camera = m_viewport.camera();
};

}  // namespace graphstep::canvas
