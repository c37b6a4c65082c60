#pragma once

#include "views/tensor/saving.h"
#include "views/tensor/summary.h"

#include <QWidget>

class QButtonGroup;
class QComboBox;
class QGridLayout;
class QLabel;
class QSpinBox;
class QTableView;

namespace graphstep {

class CellModel;
class ChannelGrid;
class HeatMap;

/// A tensor's elements as a grid of channels, a heat map, an image or a table, with the controls that slice it.
class ElementBrowser final : public QWidget {
public:
    /// A `large` one takes all the height that it is given.
    explicit ElementBrowser(bool large = false, QWidget* parent = nullptr);

    /// The tensor must have elements.
    void setTensor(const TensorSummary& summary, const Layout& layout);
    const Planes& planes() const { return m_planes; }
    /// The page of channels, or else the one plane.
    ShownPlanes shown() const;
    /// Shows one element in the table.
    void reveal(std::int64_t offset);

private:
    enum Mode { Channels, Heat, Image, Table };

    void choose(Mode mode, std::int64_t offset);
    void turnPage(int direction);
    void chooseAxes();
    void buildSlicers();
    Mode shownMode() const;
    void present();

    Planes m_planes;
    ColourScale m_scale;
    Mode m_wanted = Channels;   ///< Kept from one tensor to the next, though not all have every mode.
    std::int64_t m_offset = 0;  ///< An element of the plane that is shown.
    QButtonGroup* m_modes;
    ChannelGrid* m_grid;
    HeatMap* m_heatMap;
    CellModel* m_cells;
    QTableView* m_table;
    QWidget* m_pager;
    QLabel* m_page;
    QWidget* m_slicers;
    QComboBox* m_rowAxis;
    QComboBox* m_columnAxis;
    QGridLayout* m_positionGrid;
    std::vector<std::pair<int, QSpinBox*>> m_positions;
};

}  // namespace graphstep
