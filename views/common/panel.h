#pragma once

#include "views/common/page.h"
#include "views/state/latest_job.h"
#include "views/state/workspace.h"

#include <QTimer>
#include <QWidget>

class QVBoxLayout;

namespace graphstep {

/// A view that redraws itself from the workspace: once after any number of changes, and only while it can be seen.
class Panel : public QWidget {
public:
    /// Neither a refresh nor a job of its own is under way.
    bool isSettled() const;

protected:
    /// It follows the analysis, the cursor's graph and the theme from the start.
    Panel(const Workspace& workspace, QWidget* parent);

    /// Called only while a model is open.
    virtual void refresh() = 0;
    template <class Sender, class Signal>
    void refreshOn(const Sender& sender, Signal signal) {
        connect(&sender, signal, this, &Panel::invalidate);
    }
    void invalidate();
    /// Calls `forget` when the ids that the panel holds lose their meaning. It gets whether another model or subgraph
    /// is shown, as opposed to the same one after an edit.
    void onGraphChanged(const std::function<void(bool another)>& forget);
    /// For a panel with nothing to say. It goes on refreshing, so that it can come back.
    void setCollapsed(bool collapsed);
    /// Scrolls the column around it, once that has been laid out, to show as much of this panel as fits.
    void scrollIntoView();
    /// A job that belongs to this panel.
    LatestJob& addJob();
    /// In the model's notation for sizes.
    Page newPage() const { return Page(&m_workspace.notation()); }
    QVBoxLayout& column() const { return *m_column; }

    void showEvent(QShowEvent* event) override;
    void changeEvent(QEvent* event) override;

    const Workspace m_workspace;

private:
    void refreshIfStale();

    QVBoxLayout* m_column;
    QTimer m_timer;
    bool m_stale = true;
    bool m_collapsed = false;
};

}  // namespace graphstep
