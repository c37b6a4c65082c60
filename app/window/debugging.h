#pragma once

#include "views/state/latest_job.h"
#include "views/state/workspace.h"

#include <QPointer>

class QAction;
class QMainWindow;

namespace graphstep {

class DebugView;
struct InputFiles;
class Session;
class Stepper;

/// The commands that change what a run computes or where it stops, and those that step into and out of a group or a
/// subgraph.
class Debugging final : public QObject {
public:
    /// The window is to place view().
    Debugging(Session& session, Stepper& stepper, QMainWindow* window);

    QWidget* view() const;
    /// Opens Set Inputs with a picture for one input, since only the user knows how it is to be scaled.
    void askInputsWithImage(const std::string& input, const QString& path);

    void updateCommands();

    QAction* const setInputs;
    QAction* const breakOn;
    QAction* const overrideTensor;
    QAction* const overrideFromFile;
    QAction* const clearOverrides;
    QAction* const enter;
    QAction* const leave;
    QAction* const setIteration;
    QAction* const setMemory;

private:
    /// The selection, or with none the current step.
    NodeId chosenNode() const;
    ValueId chosenValue() const;

    void askInputs(const InputFiles& proposed);
    void askOverride();
    void askOverrideFile();
    void applyOverride(ValueId value, const Tensor& tensor);
    void askMemory();
    void stepInto();
    void stepOut();
    void askIteration(NodeId loop, const Revision& graph, std::int64_t proposed,
                      std::function<void(std::int64_t)> take);
    void changeIteration();
    /// The graph around the cursor's subgraph, if that is a loop's.
    Revision graphAroundLoop() const;

    Session& m_session;
    Stepper& m_stepper;
    const Workspace m_workspace;
    QMainWindow* m_window;
    DebugView* m_view;
    LatestJob m_job{this};
};

}  // namespace graphstep
