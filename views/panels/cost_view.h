#pragma once

#include "passes/analysis/cost.h"
#include "views/canvas/structure.h"
#include "views/common/panel.h"

class QComboBox;
class QLabel;

namespace graphstep {

class OverlaySource;
class SheetView;

/// Operations, parameters, activation bytes and time by node, group or operator, with the model's totals.
class CostView final : public Panel {
public:
    CostView(const Workspace& workspace, const OverlaySource& overlay, QWidget* parent = nullptr);

    /// The source of the groups. Null while that of the open document is not yet known.
    void setStructure(canvas::StructurePtr structure);

private:
    enum class Grouping { Node, Group, Operator };
    struct Row {
        std::string name;
        std::string kind;
        NodeId first;
        Cost cost;
        double seconds = 0;  ///< NaN without a run.
    };
    struct Table {
        std::vector<Row> rows;
        QString totals;
    };

    static Table tabulate(const Revision& end, const Analysis& analysis, const RunResult* run, Grouping grouping,
                          const canvas::StructurePtr& structure);
    void refresh() override;
    void present(const std::shared_ptr<const Table>& table);

    QComboBox* m_grouping;
    QLabel* m_totals;
    SheetView* m_sheet;
    canvas::StructurePtr m_structure;
    Revision m_shown;
    LatestJob& m_job = addJob();
};

}  // namespace graphstep
