#pragma once

#include "views/state/steps.h"
#include "views/state/workspace.h"
#include "views/timeline/step_walk.h"

#include <QTimer>

class QAction;

namespace graphstep {

/// The debugger's commands. They work whether or not the timeline is shown.
class Stepper final : public QObject {
public:
    using StepTest = std::function<bool(const Steps&, StepId)>;

    explicit Stepper(const Workspace& workspace, QObject* parent = nullptr);

    /// Where Continue stops besides the breakpoints on nodes.
    void setBreakTest(StepTest test) { m_breakTest = std::move(test); }

    /// Says which groups the canvas shows closed, and so are stepped over.
    void setGroups(StepWalk::GroupsAround groupsAround) { m_groupsAround = std::move(groupsAround); }

    /// Into the group that is selected or was stepped over. Without one, a step that enters the next group.
    void stepIntoGroup();
    bool isInOpenGroup() const;
    void stepOutOfGroup();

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
    QAction* const everyStep;

private:
    Steps steps() const { return {m_workspace.document, m_workspace.cursor}; }
    std::size_t position() const { return m_workspace.document.stepAt(m_workspace.cursor).index(); }
    NodeId selectedNode() const;
    StepWalk walk() const;
    void goTo(const StepWalk::Stop& stop);
    /// A stage opens at its end, so stepping on from there starts it over, as a debugger does.
    StepId startOfNextStep();
    void stepForward();
    void stepBack();
    /// Moves to the nearest step that passes the test, or to that end of the stage.
    void seek(int direction, const StepTest& test);
    void seekChange(int direction);
    void continueToBreak();
    void continueToSelection();
    void setPlaying(bool playing);
    void updateCommands();

    const Workspace m_workspace;
    QTimer m_clock;
    StepTest m_breakTest;
    StepWalk::GroupsAround m_groupsAround = [](NodeId) { return std::vector<ShownGroup>(); };
};

}  // namespace graphstep
