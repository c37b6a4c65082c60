#pragma once

#include "core/kernels/statistics.h"
#include "views/tensor/planes.h"

#include <QImage>
#include <QRectF>

namespace graphstep {

/// Turns elements into colours, from dark violet at the minimum to yellow at the maximum. NaN is red, +Inf white and
/// -Inf black.
class ColourScale {
public:
    ColourScale() = default;
    explicit ColourScale(const kernels::Statistics& statistics) : m_low(statistics.min), m_high(statistics.max) {}

    QRgb colour(double element) const;
    static QRgb colourAt(double share);
    /// Samples `cells` (columns by rows) of a plane at `size` pixels. With `asImage`, the plane's colour axis gives
    /// red, green and blue.
    QImage render(const Planes& planes, std::int64_t plane, const QRectF& cells, QSize size,
                  bool asImage = false) const;

private:
    double shareOf(double element) const;

    double m_low = 0;
    double m_high = 1;
};

}  // namespace graphstep
