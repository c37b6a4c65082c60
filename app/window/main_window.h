#pragma once

#include "app/session/session.h"
#include "app/window/examples.h"
#include "views/canvas/canvas.h"
#include "views/search/search_box.h"

#include <QMainWindow>

class QSplitter;
class QStackedWidget;
class QTabWidget;

namespace graphstep {

class Banner;
class CompareView;
class Debugging;
class ModelWatcher;
class OverlaySource;
class RecoveryFile;
class SelectionCommands;
class StageBar;
class Stepper;
class Trail;

/// Arranges the views around the canvas and offers every command in a menu.
class MainWindow final : public QMainWindow {
public:
    /// The session must outlive the window.
    explicit MainWindow(Session& session, QWidget* parent = nullptr);
    ~MainWindow() override;
    /// One that deletes itself and the session when it is closed, or along with `outer`.
    static MainWindow* owning(std::unique_ptr<Session> session, QWidget* outer = nullptr);
    /// The oldest comes first.
    static QList<MainWindow*> openWindows();

    /// At the size of the other, and a little aside.
    void showOver(const QWidget& other);
    /// No job is under way whose result would change what is shown.
    bool isSettled() const;
    /// Takes up the last window's size and docks and how each model was left, and remembers them in turn.
    /// Such a window also follows the model's file, and keeps unsaved edits against a crash.
    void keepArrangement();
    /// Asks first if there are edits that would be lost.
    void openFile(const QString& path);

protected:
    bool event(QEvent* event) override;
    bool eventFilter(QObject* watched, QEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;
    void dragEnterEvent(QDragEnterEvent* event) override;
    void dropEvent(QDropEvent* event) override;
    void closeEvent(QCloseEvent* event) override;

private:
    // main_window.cpp
    void buildCentre();
    void buildToolBar();
    void showOpened();
    void showBefore(bool shown);
    void followFocus(QWidget* before, QWidget* now);

    // window_docks.cpp
    void buildDocks();
    QDockWidget* addDock(const QString& name, const QString& title, Qt::DockWidgetArea area, QWidget* contents);
    void resetDocks();
    /// A comparison and an algorithm need more room than a list of steps, for as long as they are shown.
    void fitLists();
    void setListsTall(bool tall);
    /// Shows the dock around a view, and gives the keys to its first control.
    void goTo(QWidget* view);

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
    /// `then` follows an export that holds all the edits.
    void exportModel(const std::function<void()>& then = {});
    void exportPicture(bool wholeGraph);
    void reloadWith(std::filesystem::path LoadOptions::* file, const QString& title, const QString& filter);
    void watchFile();
    void followChangedFile();

    // window_edits.cpp
    void unlessEditsMatter(const std::function<void()>& proceed);
    void keepEdits();
    void forgetKeptEdits();
    void offerKeptEdits();
    void askAboutMisfits(const QStringList& failedEdits, const std::function<void()>& goOn);

    // window_siblings.cpp
    MainWindow* newWindow();
    void buildWindowMenu(QMenu* menu);
    /// Closes no window until the edits of all are exported or given up.
    static void quit(const QList<MainWindow*>& settled = {});

    // window_habits.cpp
    void rememberModel() const;
    void showOpenedModel(Session::Arrival arrival);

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
    Banner* m_fileBanner;  ///< Apart, since it holds until the file is read again.
    Canvas* m_canvas;
    SearchBox* m_search;
    Trail* m_trail = nullptr;
    QStackedWidget* m_pages = nullptr;
    QSplitter* m_canvases = nullptr;
    QTabWidget* m_lists = nullptr;
    CompareView* m_compare = nullptr;
    QList<QDockWidget*> m_docks;
    QList<QWidget*> m_destinations;  ///< The views that have a shortcut, each titled.
    bool m_listsAreTall = false;
    std::optional<std::pair<int, int>> m_listHeights;  ///< Before and after fitLists() made room.
    QList<QAction*> m_modelCommands;
    QAction* m_open = nullptr;
    QAction* m_export = nullptr;
    QByteArray m_arrangement;  ///< The docks as they are to be once a model is open. The start page has none.
    bool m_keepsArrangement = false;
    bool m_givesUpEdits = false;  ///< The user has said so, and the window is closing.
    std::unique_ptr<ModelWatcher> m_watcher;
    std::unique_ptr<RecoveryFile> m_recovery;  ///< Null while no edits are unsaved.
};

}  // namespace graphstep
