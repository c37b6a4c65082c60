#include "views/tensor/element_browser.h"

#include "views/common/controls.h"
#include "views/common/copying.h"
#include "views/tensor/cell_model.h"
#include "views/tensor/plots.h"

#include <QBoxLayout>
#include <QButtonGroup>
#include <QComboBox>
#include <QGridLayout>
#include <QHeaderView>
#include <QLabel>
#include <QPushButton>
#include <QSpinBox>
#include <QTableView>

namespace graphstep {

ElementBrowser::ElementBrowser(bool large, QWidget* parent)
    : QWidget(parent), m_modes(new QButtonGroup(this)),
      m_grid(new ChannelGrid(large, [this](std::int64_t plane) { choose(Heat, m_planes.offset(plane)); })),
      m_heatMap(new HeatMap(large)), m_cells(new CellModel(this)), m_table(new QTableView), m_pager(new QWidget),
      m_page(plainLabel({}, "muted")), m_slicers(new QWidget), m_rowAxis(new QComboBox), m_columnAxis(new QComboBox),
      m_positionGrid(new QGridLayout(m_slicers)) {
    auto* modes = new QHBoxLayout;
    modes->setSpacing(4);
    for (const auto& [mode, title] :
         {std::pair{Channels, tr("Channels")}, {Heat, tr("Heat map")}, {Image, tr("Image")}, {Table, tr("Table")}}) {
        QPushButton* button = pushButton(title, [this, wanted = mode] { choose(wanted, m_offset); });
        button->setCheckable(true);
        button->setProperty("role", "small");
        m_modes->addButton(button, mode);
        modes->addWidget(button);
    }
    modes->addStretch();

    m_table->setAccessibleName(tr("Values"));
    m_table->setModel(m_cells);
    if (!large) m_table->setFixedHeight(190);
    offerCopying(*m_table);
    m_table->setTabKeyNavigation(false);
    m_table->horizontalHeader()->setDefaultSectionSize(92);
    m_table->verticalHeader()->setDefaultSectionSize(22);

    auto* pager = new QHBoxLayout(m_pager);
    pager->setContentsMargins({});
    pager->addWidget(m_page, 1);
    for (const int direction : {-1, 1}) {
        QPushButton* button = pushButton(direction < 0 ? "‹" : "›", [this, direction] { turnPage(direction); });
        button->setAccessibleName(direction < 0 ? tr("Previous planes") : tr("Next planes"));
        button->setProperty("role", "small");
        pager->addWidget(button);
    }

    m_rowAxis->setAccessibleName(tr("Axis of the rows"));
    m_columnAxis->setAccessibleName(tr("Axis of the columns"));
    m_positionGrid->setContentsMargins({});
    m_positionGrid->addWidget(plainLabel(tr("rows"), "muted"), 0, 0);
    m_positionGrid->addWidget(m_rowAxis, 0, 1);
    m_positionGrid->addWidget(plainLabel(tr("columns"), "muted"), 0, 2);
    m_positionGrid->addWidget(m_columnAxis, 0, 3);
    for (QComboBox* box : {m_rowAxis, m_columnAxis}) {
        box->setProperty("role", "small");
        box->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
        m_positionGrid->setColumnStretch(box == m_rowAxis ? 1 : 3, 1);
        connect(box, &QComboBox::activated, this, &ElementBrowser::chooseAxes);
    }

    auto* column = new QVBoxLayout(this);
    column->setContentsMargins({});
    column->addLayout(modes);
    for (QWidget* widget : std::initializer_list<QWidget*>{m_grid, m_heatMap, m_table, m_pager, m_slicers})
        column->addWidget(widget, large && widget != m_pager && widget != m_slicers ? 1 : 0);
}

void ElementBrowser::setTensor(const TensorSummary& summary, const Layout& layout) {
    if (m_planes.tensor().extents() != summary.tensor.extents()) m_offset = 0;
    m_planes = Planes(summary.tensor, layout);
    m_scale = ColourScale(summary.statistics);
    buildSlicers();
    present();
}

ShownPlanes ElementBrowser::shown() const {
    if (shownMode() != Channels)
        return {m_planes, m_scale, m_planes.planeOf(m_planes.indexOf(m_offset)), 1, shownMode() == Image};
    const std::int64_t first = m_grid->firstShown();
    return {m_planes, m_scale, first, std::min(m_grid->pageSize(), m_planes.count() - first)};
}

void ElementBrowser::reveal(std::int64_t offset) {
    choose(Table, offset);
}

void ElementBrowser::choose(Mode mode, std::int64_t offset) {
    m_wanted = mode;
    m_offset = offset;
    present();
}

void ElementBrowser::turnPage(int direction) {
    const std::int64_t plane = m_grid->firstShown() + direction * m_grid->pageSize();
    if (plane >= 0 && plane < m_planes.count()) choose(Channels, m_planes.offset(plane));
}

void ElementBrowser::chooseAxes() {
    const int rows = m_rowAxis->currentIndex();
    const int columns = m_columnAxis->currentIndex();
    if (rows == columns)
        m_planes.setAxes(m_planes.columnAxis(), m_planes.rowAxis());
    else
        m_planes.setAxes(rows, columns);
    buildSlicers();
    present();
}

void ElementBrowser::buildSlicers() {
    constexpr int fixedItems = 4;
    while (m_positionGrid->count() > fixedItems) delete m_positionGrid->itemAt(fixedItems)->widget();
    m_positions.clear();
    const Extents& extents = m_planes.tensor().extents();
    for (QComboBox* box : {m_rowAxis, m_columnAxis}) {
        box->clear();
        for (int axis = 0; axis < extents.size(); ++axis) box->addItem(m_planes.axisName(axis));
    }
    m_rowAxis->setCurrentIndex(m_planes.rowAxis());
    m_columnAxis->setCurrentIndex(m_planes.columnAxis());
    for (const int axis : m_planes.otherAxes()) {
        if (extents[axis] == 1) continue;
        auto* position = new QSpinBox;
        position->setAccessibleName(tr("Position on %1").arg(m_planes.axisName(axis)));
        position->setRange(0, static_cast<int>(std::min<std::int64_t>(extents[axis] - 1, INT_MAX)));
        const int place = static_cast<int>(m_positions.size());
        m_positionGrid->addWidget(plainLabel(m_planes.axisName(axis), "muted"), 1 + place / 2, place % 2 * 2);
        m_positionGrid->addWidget(position, 1 + place / 2, place % 2 * 2 + 1);
        m_positions.emplace_back(axis, position);
        connect(position, &QSpinBox::valueChanged, this, [this, axis](int chosen) {
            const std::int64_t move = chosen - m_planes.indexOf(m_offset)[axis];
            if (move != 0) choose(m_wanted, m_offset + move * m_planes.stride(axis));
        });
    }
}

ElementBrowser::Mode ElementBrowser::shownMode() const {
    if (!m_planes.isNumeric() || m_planes.tensor().count() == 1) return Table;
    if (m_modes->button(m_wanted)->isEnabled()) return m_wanted;
    return m_planes.count() > 1 ? Channels : Heat;
}

void ElementBrowser::present() {
    const bool drawable = m_planes.isNumeric() && m_planes.tensor().count() > 1;
    m_modes->button(Channels)->setEnabled(drawable && m_planes.count() > 1);
    m_modes->button(Heat)->setEnabled(drawable);
    m_modes->button(Image)->setEnabled(drawable && m_planes.colourAxis());
    const Mode mode = shownMode();
    m_modes->button(mode)->setChecked(true);

    const Ints index = m_planes.indexOf(m_offset);
    const std::int64_t plane = m_planes.planeOf(index);
    for (const auto& [axis, position] : m_positions) position->setValue(static_cast<int>(index[axis]));
    m_grid->setPlanes(m_planes, m_scale, plane);
    m_heatMap->setPlanes(m_planes, m_scale, plane, mode == Image);
    const std::int64_t lastShown = std::min(m_grid->firstShown() + m_grid->pageSize(), m_planes.count()) - 1;
    m_page->setText(tr("%1 to %2 of %3").arg(m_grid->firstShown()).arg(lastShown).arg(m_planes.count()));

    m_grid->setVisible(mode == Channels);
    m_pager->setVisible(mode == Channels && m_planes.count() > m_grid->pageSize());
    m_heatMap->setVisible(mode == Heat || mode == Image);
    m_table->setVisible(mode == Table);
    m_slicers->setVisible(mode != Channels && m_planes.tensor().rank() >= 2);
    if (mode == Table) m_table->setCurrentIndex(m_cells->showElement(m_planes, m_offset));
}

}  // namespace graphstep
