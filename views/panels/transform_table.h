#pragma once

#include "views/common/panel.h"

namespace graphstep {

class SheetView;
class TextPane;

/// Every transform that CorrectLayout inserted and every transpose that it removed. Picking one goes to its step.
class TransformTable final : public Panel {
public:
    explicit TransformTable(const Workspace& workspace, QWidget* parent = nullptr);

private:
    void refresh() override;

    SheetView* m_table;
    TextPane* m_none;
};

}  // namespace graphstep
