#pragma once

#include "views/state/steps.h"
#include "views/state/workspace.h"

#include <QTimer>

class QAction;

namespace graphstep {

/// The debugger's commands. They work whether or not the timeline is shown.
class Stepper final : public QObject {
public:
    explicit Stepper(const Workspace& workspace, QObject* parent = nullptr);

    QAction* const first;
    QAction* const back;
    QAction* const play;
    QAction* const forward;
    QAction* const previousChange;
    QAction* const nextChange;
    QAction* const last;
    QAction* const resume;
    QAction* const runToSelection;
    QAction* const breakpoint;

private:
    using StepTest = std::function<bool(const Steps&, StepId)>;

    QAction* command(const QString& text, const QKeySequence& keys, std::function<void()> perform);
    Steps steps() const { return {m_workspace.document, m_workspace.cursor.stage()}; }
    std::size_t position() const { return m_workspace.document.stepAt(m_workspace.cursor).index(); }
    NodeId selectedNode() const;
    void stepForward();
    /// Moves to the nearest step that passes the test, or to that end of the stage.
    void seek(int direction, const StepTest& test);
    void seekChange(int direction);
    void continueToBreak();
    void continueToSelection();
    void setPlaying(bool playing);
    void updateCommands();

    const Workspace m_workspace;
    QTimer m_clock;
};

}  // namespace graphstep
