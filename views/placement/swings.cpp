#include "views/placement/swings.h"

#include <algorithm>
#include <cmath>

namespace graphstep::placement {
namespace {

constexpr double widestSwing = 520;
/// Past half a box, and short of the middle of the next.
constexpr double besideEnds = 170;

}  // namespace

void pullInSwingingEdges(Layers& layers) {
    std::vector<Vertex>& vertices = layers.vertices;
    bool moved = false;
    for (const Trunk& trunk : layers.trunks) {
        if (trunk.laneCount < 2) continue;
        const std::span<Vertex> lanes = std::span(vertices).subspan(trunk.firstLane, trunk.laneCount);
        const std::span<const int> out = layers.linksBelow[trunk.firstLane + trunk.laneCount - 1];
        if (out.empty() || std::ranges::any_of(lanes, &Vertex::isMain)) continue;
        const double from = vertices[layers.links[layers.linksAbove[trunk.firstLane].front()].upper].x;
        const double to = vertices[layers.links[out.front()].lower].x;
        const auto [left, right] = std::minmax(from, to);
        const auto swingOf = [&, left = left, right = right](const Vertex& lane) {
            return lane.x - std::clamp(lane.x, left, right);
        };
        const double widest =
            swingOf(*std::ranges::max_element(lanes, {}, [&](const Vertex& lane) { return std::abs(swingOf(lane)); }));
        if (std::abs(widest) <= widestSwing) continue;
        // A trace of the old place keeps several such edges in their order.
        const double x = (widest > 0 ? right + besideEnds : left - besideEnds) + widest / 1000;
        for (Vertex& lane : lanes) lane.x = x;
        moved = true;
    }
    if (!moved) return;
    for (std::vector<int>& row : layers.rows) std::ranges::stable_sort(row, {}, [&](int id) { return vertices[id].x; });
}

}  // namespace graphstep::placement
