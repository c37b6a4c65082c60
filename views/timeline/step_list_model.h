#pragma once

#include "views/state/steps.h"

#include <QAbstractTableModel>

namespace graphstep {

/// A row for each step: its number and title. A step is put into words only when its row is painted.
class StepListModel final : public QAbstractTableModel {
public:
    explicit StepListModel(const Cursor& cursor, QObject* parent = nullptr);

    const Steps& steps() const { return m_steps; }
    void setSteps(Steps steps);

    int rowCount(const QModelIndex& parent) const override { return parent.isValid() ? 0 : int(m_steps.count()); }
    int columnCount(const QModelIndex& parent) const override { return parent.isValid() ? 0 : 2; }
    QVariant data(const QModelIndex& index, int role) const override;

private:
    const Cursor& m_cursor;
    Steps m_steps;
};

}  // namespace graphstep
