#pragma once

#include "views/canvas/viewport.h"

class QAction;
class QKeySequence;
class QWidget;

namespace graphstep::canvas {

/// Adds the commands that zoom, fold and highlight to a widget's actions, and enables those that apply.
class CanvasCommands final : public QObject {
    Q_OBJECT
public:
    CanvasCommands(QWidget& widget, Cursor& cursor, SceneKeeper& keeper, const SceneSelection& selection,
                   const LookKeeper& looks, Viewport& viewport);

    void updateActions();

signals:
    void minimapToggled(bool shown);

private:
    /// `run` is called only while the scene is current.
    QAction* add(const char* name, const QString& text, const QList<QKeySequence>& keys, std::function<void()> run);
    void addSeparator();
    void addZoomCommands();
    void addFoldCommands();
    void addDependencyCommands();
    void toggleHighlight(Structure::Direction direction);

    QWidget& m_widget;
    Cursor& m_cursor;
    SceneKeeper& m_keeper;
    const SceneSelection& m_selection;
    const LookKeeper& m_looks;
    Viewport& m_viewport;
    QAction* m_showOnlyDataPath = nullptr;
    QAction* m_showNeighbourhood = nullptr;
    std::vector<QAction*> m_needSelection;
};

}  // namespace graphstep::canvas
