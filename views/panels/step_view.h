#pragma once

#include "views/common/panel.h"

namespace graphstep {

class Page;
class Steps;
class TextPane;

/// What the current step did and why. At the end of a pass, what it did to the selected node or to the whole graph.
class StepView final : public Panel {
public:
    explicit StepView(const Workspace& workspace, QWidget* parent = nullptr);

private:
    void refresh() override;
    void describeCurrent(Page& page, const Steps& steps);
    void describeResult(Page& page, const Steps& steps);
    void offerSubgraphs(Page& page, NodeId node);

    TextPane* m_text;
    StepId m_described;
};

}  // namespace graphstep
