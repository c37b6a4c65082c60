#pragma once

#include "app/window/examples.h"
#include "views/search/search_box.h"

#include <QFileSystemWatcher>
#include <QMainWindow>

class QSplitter;
class QStackedWidget;
class QTabWidget;

namespace graphstep {

class Banner;
class Canvas;
class CompareView;
class Debugging;
class OverlaySource;
class SelectionCommands;
class Session;
class StageBar;
class Stepper;
class Trail;

/// Arranges the views around the canvas and offers every command in a menu.
class MainWindow final : public QMainWindow {
public:
    /// The session must outlive the window.
    explicit MainWindow(Session& session, QWidget* parent = nullptr);
    /// One that deletes itself and the session when it is closed, or along with `outer`.
    static MainWindow* owning(std::unique_ptr<Session> session, QWidget* outer = nullptr);
    /// The oldest comes first.
    static QList<MainWindow*> openWindows();

    /// At the size of the other, and a little aside.
    void showOver(const QWidget& other);
    /// No job is under way whose result would change what is shown.
    bool isSettled() const;
    /// Takes up the last window's size and docks and how each model was left, and remembers them in turn.
    void keepArrangement();
    /// Asks first if there are edits that would be lost.
    void openFile(const QString& path);

protected:
    bool event(QEvent* event) override;
    void dragEnterEvent(QDragEnterEvent* event) override;
    void dropEvent(QDropEvent* event) override;
    void closeEvent(QCloseEvent* event) override;

private:
    // main_window.cpp
    void buildCentre();
    void buildDocks();
    void buildToolBar();
    QDockWidget* addDock(const QString& name, const QString& title, Qt::DockWidgetArea area, QWidget* contents);
    void resetDocks();
    void showOpened();
    void showBefore(bool shown);

    // window_menus.cpp
    void buildMenus();
    void buildFileMenu(QMenu* menu);
    void buildEditMenu(QMenu* menu);
    void buildViewMenu(QMenu* menu);
    void buildPassesMenu(QMenu* menu);
    void buildRunMenu(QMenu* menu);
    /// One that is enabled only while a model is open.
    QAction* addModelCommand(QMenu* menu, const QString& text, const QKeySequence& keys, std::function<void()> perform);
    SearchBox::Commands commands() const;
    void showSelectionMenu(QPoint globalPosition);
    void showShortcuts();

    // window_files.cpp
    void browse();
    void browseInNewWindow();
    void openExample(const Example& example);
    void chooseInputs();
    void loadInputs(const QString& path);
    void exportModel();
    void exportPicture(bool wholeGraph);
    void reloadWith(std::filesystem::path LoadOptions::* file, const QString& title, const QString& filter);
    void watchFile();
    void unlessEditsMatter(const std::function<void()>& proceed);

    // window_siblings.cpp
    MainWindow* newWindow();
    void buildWindowMenu(QMenu* menu);
    /// Closes no window until the edits of all are exported or given up.
    static void quit();

    // window_habits.cpp
    void rememberModel() const;
    void takeUpModel();

    // window_compare.cpp
    void chooseComparison();
    void compareWith(const std::filesystem::path& other);
    void compareOnceOpen(const std::filesystem::path& model, const std::filesystem::path& other);

    static inline int windowsMade = 0;

    int m_serial = windowsMade++;
    Session& m_session;
    const Workspace m_workspace;
    Stepper* m_stepper;
    Debugging* m_debugging;
    SelectionCommands* m_selectionCommands;
    OverlaySource* m_overlay;
    StageBar* m_stageBar;
    Banner* m_banner;
    Canvas* m_canvas;
    SearchBox* m_search;
    Trail* m_trail = nullptr;
    QStackedWidget* m_pages = nullptr;
    QSplitter* m_canvases = nullptr;
    QTabWidget* m_lists = nullptr;
    CompareView* m_compare = nullptr;
    QList<QDockWidget*> m_docks;
    QList<QAction*> m_modelCommands;
    QAction* m_open = nullptr;
    QAction* m_export = nullptr;
    QByteArray m_arrangement;  ///< The docks as they are to be once a model is open. The start page has none.
    bool m_keepsArrangement = false;
    QFileSystemWatcher* m_watcher = nullptr;
};

}  // namespace graphstep
