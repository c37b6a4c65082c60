#pragma once

#include "views/canvas/structure.h"
#include "views/common/panel.h"

class QTreeView;

namespace graphstep {

class OutlineModel;

/// The graph as a tree of groups, which follows the selection and the current step.
class OutlineView final : public Panel {
public:
    explicit OutlineView(const Workspace& workspace, QWidget* parent = nullptr);

    /// Null while that of the open document is not yet known.
    void setStructure(canvas::StructurePtr structure);

private:
    void refresh() override;

    OutlineModel* m_model;
    QTreeView* m_tree;
    bool m_following = false;
};

}  // namespace graphstep
