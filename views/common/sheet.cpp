#include "views/common/sheet.h"

#include "views/common/copying.h"
#include "views/common/format.h"

#include <QApplication>
#include <QHeaderView>
#include <QScrollBar>
#include <QStyledItemDelegate>

#include <cmath>
#include <numeric>

namespace graphstep {

namespace {

class EndKeepingCells final : public QStyledItemDelegate {
public:
    using QStyledItemDelegate::QStyledItemDelegate;

protected:
    void initStyleOption(QStyleOptionViewItem* option, const QModelIndex& index) const override {
        QStyledItemDelegate::initStyleOption(option, index);
        option->textElideMode = Qt::ElideLeft;
    }
};

}  // namespace

class SheetView::Rows final : public QAbstractTableModel {
public:
    using QAbstractTableModel::QAbstractTableModel;

    int rowCount(const QModelIndex& parent) const override { return parent.isValid() ? 0 : int(order.size()); }
    int columnCount(const QModelIndex& parent) const override {
        return parent.isValid() ? 0 : int(sheet.columns.size());
    }

    QVariant data(const QModelIndex& index, int role) const override {
        if (!index.isValid()) return {};
        if (role == Qt::DisplayRole) return sheet.columns[index.column()].text(order[index.row()]).simplified();
        if (role == Qt::ToolTipRole) {
            const QString text = data(index, Qt::DisplayRole).toString();
            const int room = sheet.columns[index.column()].width - 12;
            return QFontMetrics(QApplication::font()).horizontalAdvance(text) > room ? plainMarkup(text) : QVariant();
        }
        return role == Qt::TextAlignmentRole ? headerData(index.column(), Qt::Horizontal, role) : QVariant();
    }

    QVariant headerData(int section, Qt::Orientation orientation, int role) const override {
        if (orientation != Qt::Horizontal || section >= sheet.columns.size()) return {};
        const Sheet::Column& column = sheet.columns[section];
        if (role == Qt::TextAlignmentRole)
            return int((column.number ? Qt::AlignRight : Qt::AlignLeft) | Qt::AlignVCenter);
        if (role == Qt::InitialSortOrderRole) return column.number ? Qt::DescendingOrder : Qt::AscendingOrder;
        return role == Qt::DisplayRole ? QVariant(column.title) : QVariant();
    }

    void sort(int section, Qt::SortOrder direction) override { reset(std::nullopt, section, direction); }

    void reset(std::optional<Sheet> replacement, int section, Qt::SortOrder direction) {
        beginResetModel();
        if (replacement) sheet = std::move(*replacement);
        order.resize(sheet.rowCount);
        std::iota(order.begin(), order.end(), 0);
        if (section >= 0 && section < sheet.columns.size())
            sortBy(sheet.columns[section], direction == Qt::AscendingOrder);
        endResetModel();
    }

    Sheet sheet;
    std::vector<std::size_t> order;

private:
    void sortBy(const Sheet::Column& column, bool ascending) {
        std::vector<std::pair<double, QString>> keys;
        keys.reserve(order.size());
        for (const std::size_t row : order) {
            const double number = column.number ? column.number(row) : 0;
            keys.emplace_back(std::isnan(number) ? (ascending ? HUGE_VAL : -HUGE_VAL) : number,
                              column.number ? QString() : column.text(row));
        }
        std::ranges::stable_sort(
            order, [&](std::size_t a, std::size_t b) { return ascending ? keys[a] < keys[b] : keys[b] < keys[a]; });
    }
};

SheetView::SheetView(const QString& accessibleName, QWidget* parent)
    : QTableView(parent), m_rows(new Rows(this)), m_nameCells(new EndKeepingCells(this)) {
    styleAsList(*this, accessibleName);
    setModel(m_rows);
    horizontalHeader()->setSortIndicator(-1, Qt::AscendingOrder);
    horizontalHeader()->setSortIndicatorClearable(true);
    setSortingEnabled(true);
    const auto choose = [this](const QModelIndex& index) {
        m_keptRow.reset();
        if (index.isValid() && m_rows->sheet.choose) m_rows->sheet.choose(m_rows->order[index.row()]);
    };
    connect(this, &QTableView::clicked, this, choose);
    connect(selectionModel(), &QItemSelectionModel::selectionChanged, this,
            [choose](const QItemSelection& rows) { choose(rows.indexes().value(0)); });
    connect(verticalScrollBar(), &QScrollBar::actionTriggered, this, [this] { m_keptRow.reset(); });
    connect(m_rows, &Rows::modelReset, this, [this] { m_keptRow.reset(); });
}

void SheetView::keepInView(std::size_t row) {
    m_keptRow = row;
    scrollToKeptRow();
}

void SheetView::resizeEvent(QResizeEvent* event) {
    QTableView::resizeEvent(event);
    scrollToKeptRow();
}

void SheetView::scrollToKeptRow() {
    if (!m_keptRow) return;
    executeDelayedItemsLayout();
    const auto place = static_cast<int>(std::ranges::find(m_rows->order, *m_keptRow) - m_rows->order.begin());
    // The row before it shows too, if there is room.
    scrollTo(m_rows->index(std::max(place - 1, 0), 0), PositionAtTop);
    scrollTo(m_rows->index(place, 0));
}

void SheetView::setSheet(Sheet sheet) {
    const bool sameColumns =
        std::ranges::equal(sheet.columns, m_rows->sheet.columns, {}, &Sheet::Column::title, &Sheet::Column::title);
    m_rows->reset(std::move(sheet), horizontalHeader()->sortIndicatorSection(),
                  horizontalHeader()->sortIndicatorOrder());
    if (sameColumns) return;
    const std::vector<Sheet::Column>& columns = m_rows->sheet.columns;
    const auto stretches = [](const Sheet::Column& column) { return column.width == Sheet::Column::spareWidth; };
    horizontalHeader()->setStretchLastSection(std::ranges::none_of(columns, stretches));
    for (int section = 0; const Sheet::Column& column : columns) {
        horizontalHeader()->setSectionResizeMode(section,
                                                 stretches(column) ? QHeaderView::Stretch : QHeaderView::Interactive);
        if (!stretches(column)) setColumnWidth(section, column.width);
        setItemDelegateForColumn(section++, column.holdsNames ? m_nameCells : nullptr);
    }
}

void styleAsList(QTableView& table, const QString& accessibleName) {
    table.setAccessibleName(accessibleName);
    table.setProperty("role", "list");
    table.setFrameShape(QFrame::NoFrame);
    table.setShowGrid(false);
    table.setWordWrap(false);
    table.setTabKeyNavigation(false);
    offerCopying(table);
    table.setMinimumHeight(44);
    table.setSelectionBehavior(QAbstractItemView::SelectRows);
    table.setSelectionMode(QAbstractItemView::SingleSelection);
    table.verticalHeader()->hide();
    table.verticalHeader()->setMinimumSectionSize(16);
    table.verticalHeader()->setDefaultSectionSize(22);
    table.horizontalHeader()->setStretchLastSection(true);
    table.horizontalHeader()->setHighlightSections(false);
}

}  // namespace graphstep
