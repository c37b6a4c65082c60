#pragma once

#include "views/common/panel.h"
#include "views/state/steps.h"

class QLabel;
class QListWidget;
class QTableView;
class QToolButton;

namespace graphstep {

class StepListModel;
class StepSlider;
class Stepper;

/// The buttons and the slider that move through a stage.
class Transport final : public Panel {
public:
    Transport(const Workspace& workspace, const Stepper& stepper, QWidget* parent = nullptr);

private:
    void refresh() override;
    void paintIcons();

    const Stepper& m_stepper;
    StepSlider* m_slider;
    QLabel* m_position;
    Steps m_steps;
    QColor m_iconColour;
};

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
