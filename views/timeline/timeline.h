#pragma once

#include "views/common/panel.h"
#include "views/state/steps.h"

class QLabel;
class QListWidget;
class QTableView;

namespace graphstep {

class StepListModel;

/// The list of steps and, beside it, the pass's algorithm with the current line marked.
class Timeline final : public Panel {
public:
    explicit Timeline(const Workspace& workspace, QWidget* parent = nullptr);

private:
    void refresh() override;
    void showAlgorithm(StepId step);

    StepListModel* m_model;
    QTableView* m_list;
    QWidget* m_algorithm;
    QListWidget* m_lines;
    QLabel* m_variables;
    bool m_refreshing = false;
};

}  // namespace graphstep
