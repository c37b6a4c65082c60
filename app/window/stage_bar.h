#pragma once

#include "views/state/workspace.h"

#include <QWidget>

#include <array>

class QAction;
class QComboBox;

namespace graphstep {

/// The stages, and the layout that CorrectLayout is asked for.
class StageBar final : public QWidget {
public:
    explicit StageBar(const Workspace& workspace, QWidget* parent = nullptr);

    QList<QAction*> stages() const { return m_stages; }
    /// One action for each layout or planner on offer, for a menu.
    QList<QAction*> layoutChoices() { return choicesOf(m_layout); }
    QList<QAction*> plannerChoices();

private:
    QList<QAction*> choicesOf(QComboBox* box);
    void requestLayouts(const std::function<void(LayoutOptions&)>& change);
    QAction* actionOf(Stage stage) const;
    void showState();

    const Workspace m_workspace;
    QList<QAction*> m_stages;
    QComboBox* m_layout;
};

}  // namespace graphstep
