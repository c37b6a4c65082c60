#pragma once

#include "app/session/session.h"
#include "app/window/auto_reload.h"
#include "app/window/comparing.h"
#include "app/window/docks.h"
#include "app/window/file_commands.h"
#include "app/window/focus_rules.h"
#include "app/window/large_values.h"
#include "app/window/menus.h"
#include "app/window/persistence.h"
#include "app/window/unsaved_edits.h"
#include "app/window/window_list.h"

#include <QMainWindow>

namespace graphstep {

class CentralArea;
class Debugging;
class OverlaySource;
class SelectionCommands;
class StageBar;
class Stepper;
class Trail;

/// The window of one session. It creates the objects that do the work, and connects them.
class MainWindow final : public QMainWindow {
public:
    /// The session must outlive the window.
    explicit MainWindow(Session& session, QWidget* parent = nullptr);
    ~MainWindow() override;
    /// A window that deletes itself and the session when it is closed.
    static MainWindow* owning(std::unique_ptr<Session> session);
    /// The oldest comes first.
    static QList<MainWindow*> openWindows();

    /// No job is under way whose result would change what is shown.
    bool isSettled() const;
    /// Enables Persistence, AutoReload and the recovery of edits. A screenshot has none of them.
    void keepArrangement();

protected:
    bool event(QEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;
    void dragEnterEvent(QDragEnterEvent* event) override;
    void dropEvent(QDropEvent* event) override;
    void closeEvent(QCloseEvent* event) override;

private:
    void addBars();
    void showOpened();
    /// Shows it at the size of `other`, slightly offset.
    void showOver(const QWidget& other);
    /// An empty `path` shows the start page.
    void openNewWindow(const QString& path);

    Session& m_session;
    const Workspace m_workspace;
    Stepper* m_stepper;
    Debugging* m_debugging;
    SelectionCommands* m_selectionCommands;
    OverlaySource* m_overlay;
    StageBar* m_stageBar;
    CentralArea* m_centre;
    SearchBox* m_search;
    Trail* m_trail;
    Comparing m_comparing;
    Docks m_docks;
    LargeValues m_largeValues;
    Persistence m_persistence;
    UnsavedEdits m_edits;
    FileCommands m_files;
    AutoReload m_autoReload;
    WindowList m_windows;
    FocusRules m_focusRules;
    Menus m_menus;
};

}  // namespace graphstep
