#pragma once

#include "views/state/latest_job.h"
#include "views/state/workspace.h"

#include <QPointer>

class QAction;
class QMainWindow;

namespace graphstep {

class DebugView;
class InputsDialog;
class Session;
class Stepper;
struct RegionEntry;

/// The commands that change what a run computes or where it stops, and those that look inside a node.
class Debugging final : public QObject {
public:
    /// The window is to place view().
    Debugging(Session& session, Stepper& stepper, QMainWindow* window);

    QWidget* view() const;
    /// Opens Set Inputs with a picture for one input, since only the user knows how it is to be scaled.
    void askInputsWithImage(const std::string& input, const QString& path);

    QAction* const setInputs;
    QAction* const breakOn;
    QAction* const overrideTensor;
    QAction* const overrideFromFile;
    QAction* const clearOverrides;
    QAction* const enter;
    QAction* const setMemory;

private:
    /// The selection, or with none the current step, as far as the run has it.
    NodeId chosenNode() const;
    ValueId chosenValue() const;
    void updateCommands();

    void askInputs();
    void askOverride();
    void askOverrideFile();
    void applyOverride(ValueId value, const Tensor& tensor);
    void askMemory();
    void askIteration();
    void enterIteration(NodeId node, std::int64_t iteration, bool repeats);
    void openRegion(const RegionEntry& entry, const QString& place);

    Session& m_session;
    const Workspace m_workspace;
    QMainWindow* m_window;
    DebugView* m_view;
    QPointer<InputsDialog> m_inputs;  ///< Kept, so that it remembers what was typed.
    LatestJob m_job{this};
};

}  // namespace graphstep
