#include "views/tensor/colour_scale.h"

#include <array>
#include <cmath>

namespace graphstep {
namespace {

constexpr std::array<QRgb, 6> scaleStops{0x3b0f5c, 0x40458a, 0x2a788e, 0x24a584, 0x7cd050, 0xfbe62a};

std::int64_t sampleAt(double start, double length, int pixel, int pixels, std::int64_t extent) {
    return std::clamp<std::int64_t>(static_cast<std::int64_t>(start + length * (pixel + 0.5) / pixels), 0, extent - 1);
}

}  // namespace

double ColourScale::shareOf(double element) const {
    // Halved first, since the range of two finite doubles may not be finite.
    const double share = (element / 2 - m_low / 2) / (m_high / 2 - m_low / 2);
    return share > 0 ? std::min(share, 1.0) : 0;
}

QRgb ColourScale::colourAt(double share) {
    const double position = share * (scaleStops.size() - 1);
    const std::size_t below = std::min(static_cast<std::size_t>(position), scaleStops.size() - 2);
    const auto mix = [&](int (*channel)(QRgb)) {
        return static_cast<int>(
            std::lerp(channel(scaleStops[below]), channel(scaleStops[below + 1]), position - below));
    };
    return qRgb(mix(qRed), mix(qGreen), mix(qBlue));
}

QRgb ColourScale::colour(double element) const {
    if (std::isnan(element)) return qRgb(0xff, 0x2d, 0x3a);
    if (std::isinf(element)) return element > 0 ? qRgb(255, 255, 255) : qRgb(0, 0, 0);
    return colourAt(shareOf(element));
}

QImage ColourScale::render(const Planes& planes, std::int64_t plane, const QRectF& cells, QSize size,
                           bool asImage) const {
    QImage image(size.expandedTo({1, 1}), QImage::Format_RGB32);
    std::int64_t start = planes.offset(plane);
    const std::optional<int> colourAxis = asImage ? planes.colourAxis() : std::nullopt;
    const std::int64_t colourStride = colourAxis ? planes.stride(*colourAxis) : 0;
    if (colourAxis) start -= planes.indexOf(start)[*colourAxis] * colourStride;
    const auto mixed = [&](std::int64_t offset) {
        std::array<int, 3> levels{};
        for (int part = 0; part < 3; ++part) {
            const double element = planes.number(offset + part * colourStride);
            if (!std::isfinite(element)) return colour(element);
            levels[part] = static_cast<int>(255 * shareOf(element));
        }
        return qRgb(levels[0], levels[1], levels[2]);
    };
    for (int y = 0; y < image.height(); ++y) {
        auto* pixels = reinterpret_cast<QRgb*>(image.scanLine(y));
        const std::int64_t row = sampleAt(cells.top(), cells.height(), y, image.height(), planes.rows());
        for (int x = 0; x < image.width(); ++x) {
            const std::int64_t column = sampleAt(cells.left(), cells.width(), x, image.width(), planes.columns());
            const std::int64_t offset = start + planes.offset(0, row, column);
            pixels[x] = asImage ? mixed(offset) : colour(planes.number(offset));
        }
    }
    return image;
}

}  // namespace graphstep
