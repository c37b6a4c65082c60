#include "views/timeline/timeline.h"

#include "views/common/controls.h"
#include "views/common/format.h"
#include "views/common/sheet.h"
#include "views/timeline/step_list_model.h"

#include <QBoxLayout>
#include <QHeaderView>
#include <QLabel>
#include <QListWidget>
#include <QScopedValueRollback>
#include <QScrollBar>
#include <QSplitter>
#include <QTableView>

namespace graphstep {

Timeline::Timeline(const Workspace& workspace, QWidget* parent)
    : Panel(workspace, parent), m_model(new StepListModel(workspace.cursor, this)), m_list(new QTableView),
      m_algorithm(new QWidget), m_lines(new QListWidget), m_variables(messageLabel("muted")) {
    styleAsList(*m_list, tr("Steps"));
    m_list->setModel(m_model);
    m_list->horizontalHeader()->hide();
    m_lines->setObjectName("algorithm");
    m_lines->setAccessibleName(tr("Algorithm"));
    m_lines->setFrameShape(QFrame::NoFrame);
    m_lines->setWordWrap(true);
    m_lines->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    m_lines->setSelectionMode(QAbstractItemView::NoSelection);
    m_variables->setObjectName("variables");
    m_variables->setAccessibleName(tr("Variables"));
    auto* beside = new QVBoxLayout(m_algorithm);
    beside->setContentsMargins(8, 0, 0, 4);
    beside->setSpacing(2);
    beside->addWidget(m_lines, 1);
    beside->addWidget(m_variables);
    auto* splitter = new QSplitter;
    splitter->addWidget(m_list);
    splitter->addWidget(m_algorithm);
    splitter->setSizes({1000, 1000});
    column().addWidget(splitter);

    connect(m_list->selectionModel(), &QItemSelectionModel::selectionChanged, this, [this](const QItemSelection& rows) {
        if (!m_refreshing && !rows.isEmpty()) m_workspace.cursor.setStep(StepId(rows.front().top() + 1));
    });
    // The last row is selected already while the stage's result is shown.
    connect(m_list, &QTableView::clicked, this,
            [this](const QModelIndex& index) { m_workspace.cursor.setStep(StepId(index.row() + 1)); });
    // A list that has just been filled or resized learns how far it can scroll only later.
    connect(m_list->verticalScrollBar(), &QScrollBar::rangeChanged, this, &Timeline::invalidate);
    connect(m_list, &QTableView::activated, this, [this](const QModelIndex& index) {
        m_workspace.cursor.reveal({.node = m_model->steps().node(StepId(index.row() + 1))});
    });
    refreshOn(workspace.cursor, &Cursor::moved);
    refreshOn(workspace.document, &Document::shownRunChanged);
}

void Timeline::refresh() {
    const QScopedValueRollback refreshing(m_refreshing, true);
    if (const Steps steps(m_workspace.document, m_workspace.cursor); steps != m_model->steps()) {
        m_model->setSteps(steps);
        m_list->setColumnWidth(0, fontMetrics().horizontalAdvance("● 0" + QString::number(steps.count())) + 14);
        m_lines->clear();
        for (const std::string& line : steps.algorithm()) m_lines->addItem(qtText(line));
    }
    const StepId step = m_workspace.document.stepAt(m_workspace.cursor);
    if (step == StepId(0)) {
        m_list->clearSelection();
        m_list->scrollToTop();
    } else {
        const int row = static_cast<int>(step.index()) - 1;
        m_list->scrollTo(m_model->index(std::min(row + 1, m_model->rowCount({}) - 1), 0));
        m_list->scrollTo(m_model->index(std::max(row - 1, 0), 0));
        m_list->scrollTo(m_model->index(row, 0));
        m_list->selectRow(row);
    }
    showAlgorithm(step);
}

void Timeline::showAlgorithm(StepId step) {
    m_algorithm->setVisible(m_lines->count() > 0);
    if (m_lines->count() == 0) return;
    const StepText text = m_model->steps().text(step);
    m_lines->setCurrentRow(text.line, QItemSelectionModel::ClearAndSelect);
    if (text.line >= 0) m_lines->scrollToItem(m_lines->currentItem());
    QStringList variables;
    for (const auto& [name, value] : text.variables) variables << qtText(name) + " = " + shortened(value, 80);
    m_variables->setText(variables.join("    "));
    m_variables->setVisible(!variables.isEmpty());
}

}  // namespace graphstep
