#include "views/tensor/cell_model.h"

#include "views/common/theme.h"

#include <cmath>

namespace graphstep {

QModelIndex CellModel::showElement(const Planes& planes, std::int64_t offset) {
    static constexpr std::int64_t mostSections = 1 << 20;
    const Ints element = planes.indexOf(offset);
    const auto along = [&](int axis) { return axis < 0 ? 0 : element[axis]; };
    const auto around = [](std::int64_t position, std::int64_t extent) {
        const std::int64_t first = position - position % mostSections;
        return Span{first, static_cast<int>(std::min(extent - first, mostSections))};
    };
    beginResetModel();
    m_planes = planes;
    m_plane = planes.planeOf(element);
    m_rows = around(along(planes.rowAxis()), planes.rows());
    m_columns = around(along(planes.columnAxis()), planes.columns());
    endResetModel();
    return index(int(along(planes.rowAxis()) - m_rows.first), int(along(planes.columnAxis()) - m_columns.first));
}

QVariant CellModel::data(const QModelIndex& index, int role) const {
    if (!index.isValid()) return {};
    const std::int64_t offset = m_planes.offset(m_plane, m_rows.first + index.row(), m_columns.first + index.column());
    if (role == Qt::DisplayRole) return m_planes.text(offset, 6);
    if (!m_planes.isNumeric()) return {};
    if (role == Qt::ToolTipRole) return m_planes.indexText(offset) + " = " + m_planes.text(offset, 9);
    if (role == Qt::TextAlignmentRole) return int(Qt::AlignRight | Qt::AlignVCenter);
    if (role == Qt::ForegroundRole && !std::isfinite(m_planes.number(offset))) return Theme::current().problem;
    return {};
}

QVariant CellModel::headerData(int section, Qt::Orientation orientation, int role) const {
    if (role != Qt::DisplayRole) return {};
    return QString::number((orientation == Qt::Horizontal ? m_columns : m_rows).first + section);
}

}  // namespace graphstep
