#pragma once

#include "views/state/latest_job.h"
#include "views/state/workspace.h"

class QAction;
class QWidget;

namespace graphstep {

/// What can be done with the selected node or tensor. Each action is enabled only while it applies.
class SelectionCommands final : public QObject {
public:
    /// Dialogs appear over `window`.
    SelectionCommands(const Workspace& workspace, QWidget* window);

    const QList<QAction*>& edits() const { return m_edits; }
    const QList<QAction*>& cuts() const { return m_cuts; }
    const QList<QAction*>& pins() const { return m_pins; }

private:
    QAction* command(const QString& text, const QKeySequence& keys, std::function<bool()> applies,
                     std::function<void()> perform);
    /// These two are none for what the model as written lacks. A selected node stands for its first output.
    NodeId node() const;
    ValueId value() const;
    void makeOutput();
    void remove(Edit::Kind how);
    void feedInput();
    void toggleCutMark(std::set<ValueId> CutMarks::* side);
    void pin(const std::string& name);
    void updateCommands();

    const Workspace m_workspace;
    QWidget* m_window;
    std::vector<std::pair<QAction*, std::function<bool()>>> m_conditions;
    QList<QAction*> m_edits;
    QList<QAction*> m_cuts;
    QList<QAction*> m_pins;
    LatestJob m_loading{this};
};

}  // namespace graphstep
