#pragma once

#include "views/search/search_box.h"

class QMainWindow;
class QMenu;

namespace graphstep {

class CentralArea;
class Comparing;
class Debugging;
class Docks;
class FileCommands;
class OverlaySource;
class SelectionCommands;
class Session;
class StageBar;
class Stepper;
class Trail;
class WindowList;

/// Lays out the commands of the window's objects in its menu bar and its context menu. Menus appear in the order in
/// which they are added.
class Menus final : public QObject {
public:
    Menus(Session& session, QMainWindow& window);

    void addFileMenu(FileCommands& files, Comparing& comparing);
    void addEditMenu(const SelectionCommands& selection, SearchBox& search);
    void addViewMenu(const Trail& trail, CentralArea& centre, const OverlaySource& overlay, Docks& docks,
                     QAction* largeValues);
    void addPassesMenu(StageBar& stageBar, const SelectionCommands& selection, const Stepper& stepper,
                       const Debugging& debugging);
    void addRunMenu(FileCommands& files, const Debugging& debugging, const Stepper& stepper);
    void addWindowMenu(WindowList& windows);
    void addHelpMenu();
    /// For a right click on the canvas, and for Requests::showCommands().
    void addContextMenu(QWidget& canvas, const SelectionCommands& selection, const Debugging& debugging,
                        const Stepper& stepper);

    /// These two exist once the File menu does.
    QAction* openAction() const { return m_open; }
    QAction* exportAction() const { return m_export; }
    SearchBox::Commands commands() const;
    void enableModelCommands();

private:
    QMenu* addMenu(const QString& title);
    /// A command that is disabled until a model is open.
    QAction* addModelCommand(QMenu* menu, const QString& text, const QKeySequence& keys, std::function<void()> perform);
    void copy() const;
    void showContextMenu(const QWidget& canvas, QPoint globalPosition);

    Session& m_session;
    const Workspace m_workspace;
    QMainWindow& m_window;
    QList<QAction*> m_modelCommands;
    QList<QList<QAction*>> m_contextSections;
    QAction* m_open = nullptr;
    QAction* m_copy = nullptr;
    QAction* m_export = nullptr;
};

}  // namespace graphstep
