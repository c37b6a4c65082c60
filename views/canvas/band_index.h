#pragma once

#include <QRectF>

#include <vector>

namespace graphstep::canvas {

/// Finds the rectangles in an area. A graph's picture is far taller than wide, so it is cut into horizontal bands.
class BandIndex {
public:
    static constexpr double bandHeight = 400;

    BandIndex() = default;
    explicit BandIndex(std::vector<QRectF> rects);

    std::vector<int> within(const QRectF& area) const;
    /// At least as many as within() finds, in constant time.
    std::size_t estimateWithin(const QRectF& area) const;
    /// What the rectangles cover in the bands that a range of heights touches. Null if there are none.
    QRectF extentBetween(double top, double bottom) const;

private:
    int bandAt(double y) const;

    std::vector<QRectF> m_rects;
    std::vector<QRectF> m_extents{QRectF()};  ///< By band.
    std::vector<std::size_t> m_starts{0, 0};
    std::vector<int> m_members;
};

}  // namespace graphstep::canvas
