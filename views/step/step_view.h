#pragma once

#include "views/common/panel.h"

namespace graphstep {

class Page;
class TextPane;

/// What the current step did and why.
class StepView final : public Panel {
public:
    explicit StepView(const Workspace& workspace, QWidget* parent = nullptr);

private:
    void refresh() override;

    TextPane* m_text;
};

}  // namespace graphstep
