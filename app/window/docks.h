#pragma once

#include "views/state/workspace.h"

#include <optional>

class QDockWidget;
class QMainWindow;
class QTabWidget;

namespace graphstep {

class Canvas;
class CompareView;
class OverlaySource;
class Stepper;
class WatchList;

/// Creates the panels and arranges them in three docks. The docks stay hidden until a model is open.
class Docks final : public QObject {
public:
    Docks(QMainWindow& window, const Workspace& workspace, const Canvas& canvas, Stepper& stepper,
          OverlaySource& overlay, QWidget* debugView, CompareView& compareView);

    QList<QDockWidget*> all() const { return {m_left, m_right, m_bottom}; }
    /// The tabs of the bottom dock.
    QStringList listTitles() const;
    /// The other panels that have a shortcut. Each has a window title.
    const QList<QWidget*>& destinations() const { return m_destinations; }

    WatchList& watchList() const { return *m_watchList; }
    /// Checkable. Without the lists, the bottom dock has only the buttons and the slider.
    QAction* listsAction() const { return m_showLists; }

    /// Restores a QMainWindow::saveState(), or resets if it is empty or unreadable.
    void restore(const QByteArray& state);
    void reset();
    /// Gives the bottom dock extra height, or takes it back.
    void setListsTall(bool tall);
    void showComparison();
    /// Shows the dock around a panel, and focuses the panel's first control.
    void goTo(QWidget* panel);
    void goToList(int tab);

private:
    QDockWidget* addDock(const QString& name, const QString& title, Qt::DockWidgetArea area, QWidget* contents);
    /// A comparison or an algorithm needs more height than a list of steps.
    void fitLists();
    void setListsShown(bool shown);
    bool isShort() const;

    QMainWindow& m_window;
    const Workspace m_workspace;
    CompareView* m_compare;
    QTabWidget* m_lists;
    WatchList* m_watchList;
    QAction* m_showLists;
    QDockWidget* m_left = nullptr;
    QDockWidget* m_right = nullptr;
    QDockWidget* m_bottom = nullptr;
    QList<QWidget*> m_destinations;
    bool m_listsAreTall = false;
    std::optional<std::pair<int, int>> m_listHeights;  ///< Before and after the extra height was given.
};

}  // namespace graphstep
