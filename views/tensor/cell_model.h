#pragma once

#include "views/tensor/planes.h"

#include <QAbstractTableModel>

namespace graphstep {

/// One plane as a table. A plane too large for a table view is shown through a window around the element of interest.
class CellModel final : public QAbstractTableModel {
public:
    using QAbstractTableModel::QAbstractTableModel;

    /// Shows the plane that holds an element, and returns that element's cell.
    QModelIndex showElement(const Planes& planes, std::int64_t offset);

    int rowCount(const QModelIndex& parent) const override { return parent.isValid() ? 0 : m_rows.count; }
    int columnCount(const QModelIndex& parent) const override { return parent.isValid() ? 0 : m_columns.count; }
    QVariant data(const QModelIndex& index, int role) const override;
    QVariant headerData(int section, Qt::Orientation orientation, int role) const override;

private:
    struct Span {
        std::int64_t first = 0;
        int count = 0;
    };

    Planes m_planes;
    std::int64_t m_plane = 0;
    Span m_rows;
    Span m_columns;
};

}  // namespace graphstep
