#pragma once

#include "views/state/workspace.h"

#include <QFrame>

class QAction;
class QMainWindow;
class QToolBar;

namespace graphstep {

class WatchList;

/// Covers the window, below its tool bar, with the values of one tensor. Stepping goes on beneath it, and it follows.
class LargeValues final : public QObject {
public:
    LargeValues(const Workspace& workspace, WatchList& watchList, QMainWindow& window);

    /// Checkable.
    QAction* const toggle;

    bool eventFilter(QObject* watched, QEvent* event) override;

private:
    void setShown(bool shown);
    void fit();

    const Workspace m_workspace;
    WatchList& m_watchList;
    QMainWindow& m_window;
    QFrame* m_cover = nullptr;
};

}  // namespace graphstep
