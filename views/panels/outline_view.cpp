#include "views/panels/outline_view.h"

#include "views/common/controls.h"
#include "views/panels/outline_model.h"

#include <QBoxLayout>
#include <QHeaderView>
#include <QLabel>
#include <QScopedValueRollback>
#include <QTreeView>

namespace graphstep {

OutlineView::OutlineView(const Workspace& workspace, QWidget* parent)
    : Panel(workspace, parent), m_model(new OutlineModel(this)), m_tree(new QTreeView) {
    m_tree->setAccessibleName(tr("Outline"));
    m_tree->setModel(m_model);
    m_tree->setFrameShape(QFrame::NoFrame);
    m_tree->setHeaderHidden(true);
    m_tree->setUniformRowHeights(true);
    m_tree->setIndentation(14);
    m_tree->setTextElideMode(Qt::ElideMiddle);
    m_tree->setMinimumHeight(110);
    m_tree->setSizePolicy(QSizePolicy::Preferred, QSizePolicy::Ignored);
    m_tree->header()->setStretchLastSection(false);
    m_tree->header()->setSectionResizeMode(0, QHeaderView::Stretch);
    m_tree->header()->resizeSection(1, 46);
    column().addWidget(headingLabel(tr("Outline")));
    column().addWidget(m_tree, 1);
    connect(m_tree->selectionModel(), &QItemSelectionModel::selectionChanged, this, [this](const QItemSelection& rows) {
        if (!m_following && !rows.isEmpty())
            m_workspace.cursor.reveal({.node = m_model->nodeAt(rows.front().topLeft())});
    });
    // Queued, since entering replaces the rows.
    connect(m_tree, &QTreeView::activated, this, [this](const QModelIndex& index) {
        if (const auto site = m_model->subgraphAt(index))
            QTimer::singleShot(0, this, [this, entered = *site] { m_workspace.cursor.enter(entered); });
    });
    refreshOn(workspace.cursor, &Cursor::selectionChanged);
    onGraphChanged([this](bool another) {
        if (another) setStructure(nullptr);
    });
}

void OutlineView::setStructure(canvas::StructurePtr structure) {
    // Other sizes or an edit give much the same tree, so what was open stays open.
    std::vector<QModelIndex> opened{{}};
    std::vector<std::pair<std::size_t, int>> places;  // The parent, as an index into `opened`, and the row.
    for (std::size_t parent = 0; parent < opened.size(); ++parent)
        for (int row = 0; row < m_model->rowCount(opened[parent]); ++row)
            if (const QModelIndex child = m_model->index(row, 0, opened[parent]); m_tree->isExpanded(child)) {
                opened.push_back(child);
                places.emplace_back(parent, row);
            }
    m_model->setStructure(std::move(structure));
    opened.resize(1);
    for (const auto& [parent, row] : places)
        m_tree->expand(opened.emplace_back(m_model->index(row, 0, opened[parent])));
    for (QModelIndex only; m_model->rowCount(only) == 1;) m_tree->expand(only = m_model->index(0, 0, only));
    invalidate();
}

void OutlineView::refresh() {
    const QScopedValueRollback following(m_following, true);
    const NodeId node = m_workspace.cursor.selection().node;
    if (node && m_model->nodeAt(m_tree->currentIndex()) == node) return;
    // The view's own setCurrentIndex() would heed a modifier key that the user is holding.
    m_tree->selectionModel()->setCurrentIndex(m_model->indexOf(node),
                                              QItemSelectionModel::ClearAndSelect | QItemSelectionModel::Rows);
}

}  // namespace graphstep
