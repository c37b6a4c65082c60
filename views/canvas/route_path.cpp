#include "views/canvas/route_path.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace graphstep::canvas {
namespace {

/// Wider than any pen, so that a cut end is never seen.
constexpr double margin = 32;

/// A cubic Bézier curve that leaves one point downwards and arrives at the other downwards.
class Bend {
public:
    Bend(QPointF from, QPointF to) : m_controls{from, from + pull(from, to), to - pull(from, to), to} {}

    /// Where along it `x` is reached, from 0 to 1. Its x follows 3t² − 2t³, of which this is the inverse.
    double placeOf(double x) const {
        const double share = (x - m_controls[0].x()) / (m_controls[3].x() - m_controls[0].x());
        return share <= 0 ? 0 : share >= 1 ? 1 : 0.5 - std::sin(std::asin(1 - 2 * share) / 3);
    }

    /// The control points of the part between two places.
    std::array<QPointF, 4> between(double a, double b) const {
        return {blossom(a, a, a), blossom(a, a, b), blossom(a, b, b), blossom(b, b, b)};
    }

private:
    static QPointF pull(QPointF from, QPointF to) { return {0, 0.7 * (to.y() - from.y())}; }

    QPointF blossom(double a, double b, double c) const {
        std::array<QPointF, 4> points = m_controls;
        for (int count = 3; const double t : {a, b, c}) {
            for (int i = 0; i < count; ++i) points[i] = (1 - t) * points[i] + t * points[i + 1];
            --count;
        }
        return points[0];
    }

    std::array<QPointF, 4> m_controls;
};

}  // namespace

void appendRoute(QPainterPath& path, const placement::Route& route, const QRectF& area) {
    const double left = area.left() - margin;
    const double right = area.right() + margin;
    const auto startAt = [&](QPointF point) {
        if (path.elementCount() == 0 || path.currentPosition() != point) path.moveTo(point);
    };
    for (std::size_t i = 1; i < route.size() && route[i - 1].y <= area.bottom(); ++i) {
        const placement::Point from = route[i - 1];
        const placement::Point to = route[i];
        if (to.y <= area.top() || std::max(from.x, to.x) < left || std::min(from.x, to.x) > right) continue;
        if (from.x == to.x) {
            startAt({from.x, std::max(from.y, area.top())});
            path.lineTo(to.x, std::min(to.y, area.bottom()));
            continue;
        }
        const Bend bend({from.x, from.y}, {to.x, to.y});
        const auto part =
            bend.between(bend.placeOf(std::clamp(from.x, left, right)), bend.placeOf(std::clamp(to.x, left, right)));
        startAt(part[0]);
        path.cubicTo(part[1], part[2], part[3]);
    }
}

}  // namespace graphstep::canvas
