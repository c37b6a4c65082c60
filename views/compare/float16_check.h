#pragma once

#include "views/common/panel.h"
#include "views/compare/comparison_sheets.h"

namespace graphstep {

class TextPane;

/// Lists, once asked, the tensors of the run that float16 could not hold.
class Float16Check final : public Panel {
public:
    explicit Float16Check(const Workspace& workspace, QWidget* parent = nullptr);

private:
    void refresh() override;
    void start();

    bool m_isAsked = false;
    std::shared_ptr<const std::vector<Float16Risk>> m_risks;
    TextPane* m_summary;
    SheetView* m_list;
    LatestJob& m_job = addJob();
};

}  // namespace graphstep
