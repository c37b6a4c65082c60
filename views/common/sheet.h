#pragma once

#include "views/state/cursor.h"

#include <QAbstractTableModel>
#include <QTableView>

#include <functional>

namespace graphstep {

/// A table whose cells are put into words only when they are painted. Its functions hold frozen data.
struct Sheet {
    struct Column {
        static constexpr int spareWidth = 0;

        QString title;
        /// Columns of `spareWidth` share what the others leave. If there is none, the last column takes it.
        int width = 100;
        std::function<QString(std::size_t row)> text;
        /// For a column of numbers, which is aligned right and sorts by this. NaN comes last.
        std::function<double(std::size_t row)> number;
        /// Such cells lose their start when cut, since scoped names differ at the end.
        bool holdsNames = false;
    };

    std::size_t rowCount = 0;
    std::vector<Column> columns;
    /// Called when the user picks a row.
    std::function<void(std::size_t row)> choose;
};

/// Shows a Sheet, sorted by the column whose header the user clicks.
class SheetView final : public QTableView {
public:
    explicit SheetView(const QString& accessibleName, QWidget* parent = nullptr);

    void setSheet(Sheet sheet);
    /// Scrolls to a row of the sheet, and does so again after each resize until the user scrolls or picks a row.
    void keepInView(std::size_t row);

protected:
    void resizeEvent(QResizeEvent* event) override;

private:
    void scrollToKeptRow();

    class Rows;
    Rows* m_rows;
    QAbstractItemDelegate* m_nameCells;
    std::optional<std::size_t> m_keptRow;
};

/// No grid or row headers, and selection by rows.
void styleAsList(QTableView& table, const QString& accessibleName);

}  // namespace graphstep
