#pragma once

#include "passes/analysis/cost.h"
#include "views/common/panel.h"

namespace graphstep {

class TextPane;

/// The tensors marked for a cut, and what the part between them would cost. Lights that part on the canvas.
class CutView final : public Panel {
public:
    explicit CutView(const Workspace& workspace, QWidget* parent = nullptr);

private:
    struct Part {
        Highlight members;
        ModelCost cost;
        ModelCost whole;
    };

    void refresh() override;
    void present(const Part* part, const QString& failure);

    TextPane* m_text;
    Highlight m_lit;
    LatestJob& m_job = addJob();
};

}  // namespace graphstep
