#pragma once

#include "views/common/panel.h"

class QLabel;

namespace graphstep {

class SheetView;

/// The graph's variables: its arguments, and apart from them its auxiliary states.
class VariableLists final : public Panel {
public:
    explicit VariableLists(const Workspace& workspace, QWidget* parent = nullptr);

private:
    void refresh() override;
    void list(SheetView& view, const QString& title, std::vector<ValueId> values);

    SheetView* m_arguments;
    SheetView* m_states;
    QLabel* m_failure;
    LatestJob& m_job = addJob();
};

}  // namespace graphstep
