#include "views/timeline/step_list_model.h"

#include "views/common/brief_names.h"
#include "views/common/theme.h"

namespace graphstep {

StepListModel::StepListModel(const Cursor& cursor, QObject* parent) : QAbstractTableModel(parent), m_cursor(cursor) {
    connect(&cursor, &Cursor::breakpointsChanged, this, [this] {
        if (m_steps.count() > 0) emit dataChanged(index(0, 0), index(rowCount({}) - 1, 0));
    });
}

void StepListModel::setSteps(Steps steps) {
    beginResetModel();
    m_steps = std::move(steps);
    endResetModel();
}

QVariant StepListModel::data(const QModelIndex& index, int role) const {
    if (!index.isValid()) return {};
    const Theme& theme = Theme::current();
    const StepId step(index.row() + 1);
    if (index.column() == 0) {
        const bool stops = m_cursor.hasBreakpoint(m_steps.node(step));
        if (role == Qt::DisplayRole) return (stops ? "● " : "") + QString::number(step.index());
        if (role == Qt::TextAlignmentRole) return int(Qt::AlignRight | Qt::AlignVCenter);
        return role == Qt::ForegroundRole ? QVariant(stops ? theme.problem : theme.mutedText) : QVariant();
    }
    if (role == Qt::DisplayRole) return briefText(m_steps.text(step).title);
    if (role != Qt::ForegroundRole) return {};
    if (m_steps.isMinor(step) || m_steps.convertsWeight(step)) return theme.mutedText;
    switch (m_steps.kind(step)) {
    case Step::Kind::Unchanged: return theme.mutedText;
    case Step::Kind::Changed: return theme.text;
    case Step::Kind::Inserted: return theme.insertedText;
    case Step::Kind::Removed: return theme.success;
    case Step::Kind::Problem: return theme.problem;
    }
    return {};
}

}  // namespace graphstep
