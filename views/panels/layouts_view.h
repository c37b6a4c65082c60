#pragma once

#include "passes/layout/transforms.h"
#include "views/common/panel.h"

namespace graphstep {

class Page;
class TextPane;

/// While CorrectLayout is shown: what each planner's answer costs, the outputs' layouts and the pins.
class LayoutsView final : public Panel {
public:
    explicit LayoutsView(const Workspace& workspace, QWidget* parent = nullptr);

private:
    struct Totals {
        TransposeTotals written;
        std::array<std::optional<TransposeTotals>, 2> byPlanner;
        std::int64_t weights = 0;
    };

    void refresh() override;
    void compare();
    void addTotals(Page& page);
    void addOutputs(Page& page);
    void addPins(Page& page);
    void chooseOutputLayout(const std::string& name, int rank);

    TextPane* m_text;
    std::weak_ptr<const History> m_compared;
    std::optional<Totals> m_totals;
    LatestJob& m_job = addJob();
};

}  // namespace graphstep
