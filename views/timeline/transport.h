#pragma once

#include "views/common/panel.h"
#include "views/state/steps.h"

class QLabel;

namespace graphstep {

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

}  // namespace graphstep
