#pragma once

#include "views/tensor/colour_scale.h"
#include "views/tensor/summary.h"

#include <QWidget>

#include <functional>

namespace graphstep {

/// A page of planes as tiles, on one colour scale. It shows the page that holds the current plane.
class ChannelGrid final : public QWidget {
public:
    /// `chosen` is called with the plane that the user clicks.
    ChannelGrid(bool large, std::function<void(std::int64_t)> chosen, QWidget* parent = nullptr);

    void setPlanes(const Planes& planes, const ColourScale& scale, std::int64_t plane);
    std::int64_t pageSize() const;
    std::int64_t firstShown() const { return m_plane - m_plane % pageSize(); }
    bool hasHeightForWidth() const override { return !m_isLarge; }
    int heightForWidth(int width) const override;

protected:
    void paintEvent(QPaintEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    bool event(QEvent* event) override;

private:
    int tileColumns() const;
    QRect tileRect(std::int64_t tile, int width) const;
    std::optional<std::int64_t> planeAt(QPoint point) const;

    bool m_isLarge;
    std::function<void(std::int64_t)> m_chosen;
    Planes m_planes;
    ColourScale m_scale;
    std::int64_t m_plane = 0;
};

/// One plane. The wheel zooms, a drag pans, and the numbers appear once the cells are large enough.
class HeatMap final : public QWidget {
public:
    explicit HeatMap(bool large, QWidget* parent = nullptr);

    void setPlanes(const Planes& planes, const ColourScale& scale, std::int64_t plane, bool asImage);

protected:
    void paintEvent(QPaintEvent* event) override;
    void wheelEvent(QWheelEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseDoubleClickEvent(QMouseEvent* event) override;

private:
    /// Where the plane is drawn: square cells, unless the plane is too long for that.
    QRectF frame() const;
    QPointF cellAt(QPointF point) const;
    void setCells(QRectF cells);
    void paintNumbers(QPainter& painter) const;

    Planes m_planes;
    ColourScale m_scale;
    std::int64_t m_plane = 0;
    bool m_isLarge;
    bool m_asImage = false;
    QRectF m_cells;
    QPointF m_grabbed;
};

/// The distribution of a tensor's elements, over a strip of the colour scale.
class Histogram final : public QWidget {
public:
    explicit Histogram(QWidget* parent = nullptr);

    void setSummary(const TensorSummary& summary);

protected:
    void paintEvent(QPaintEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;

private:
    Ints m_bins;
    kernels::Statistics m_statistics;
};

}  // namespace graphstep
