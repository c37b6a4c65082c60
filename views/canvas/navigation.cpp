#include "views/canvas/navigation.h"

#include <cmath>

namespace graphstep::canvas {
namespace {

/// Keeps the candidate with the lowest cost.
class CheapestHit {
public:
    void offer(Hit hit, double cost) {
        if (hit.index >= 0 && cost < m_cost) std::tie(m_hit, m_cost) = std::pair(hit, cost);
    }
    Hit hit() const { return m_hit; }

private:
    Hit m_hit;
    double m_cost = INFINITY;
};

double detourBetween(const Scene& scene, int from, int to) {
    const QPointF way = scene.flowRect(to).center() - scene.flowRect(from).center();
    return 3 * std::abs(way.x()) + std::abs(way.y());
}

/// Calls `visit` with each wire on an edge that exists at a step.
void forEachWire(const Scene& scene, int edge, const Revision& at, const std::function<void(const Wire&)>& visit) {
    for (const int carrier : scene.carriersOf[edge])
        if (const Wire& wire = scene.structure->wires[scene.carriers[carrier].wire]; scene.structure->exists(wire, at))
            visit(wire);
}

Hit above(const Scene& scene, int box, bool toTensor, const Revision& at) {
    CheapestHit best;
    for (const int edge : scene.edgesInto[box])
        forEachWire(scene, edge, at, [&](const Wire& wire) {
            const int source = scene.boxOf(wire.from);
            if (source == box || source < 0) return;
            const ValueId value = scene.structure->valueAt(wire.from, wire.fromPort, at);
            best.offer(toTensor ? Hit{Hit::Kind::Port, scene.portOf(value, at)} : Hit{Hit::Kind::Box, source},
                       detourBetween(scene, source, box));
        });
    return best.hit();
}

Hit below(const Scene& scene, int firstPort, int endPort, bool toTensor, const Revision& at) {
    CheapestHit best;
    for (int port = firstPort; port < endPort; ++port) {
        const int box = scene.ports[port].box;
        if (toTensor && scene.valueOfPort(port, at))
            best.offer({Hit::Kind::Port, port},
                       std::abs(scene.output(port).label.x - scene.flowRect(box).center().x()));
        for (const int edge : toTensor ? std::span<const int>() : scene.edgesOutOf[port])
            forEachWire(scene, edge, at, [&](const Wire& wire) {
                if (const int target = scene.boxOf(wire.to); target >= 0 && target != box)
                    best.offer({Hit::Kind::Box, target}, detourBetween(scene, box, target));
            });
    }
    return best.hit();
}

Hit beside(const Scene& scene, const Hit& from, int side, const Revision& at) {
    const auto rectOf = [&](int index) {
        return from.kind == Hit::Kind::Box ? scene.flowRect(index) : toQRect(scene.output(index).label);
    };
    const QRectF start = rectOf(from.index);
    CheapestHit best;
    const auto offer = [&](int index) {
        const QRectF rect = rectOf(index);
        const double along = side * (rect.center().x() - start.center().x());
        const bool isClear = rect.left() >= start.right() || rect.right() <= start.left();
        if (along > 0 && isClear) best.offer({from.kind, index}, along + 8 * std::abs(rect.top() - start.top()));
    };
    constexpr double reach = 260;
    for (const int box :
         scene.boxIndex.within({scene.placed.bounds.x, start.top() - reach, scene.placed.bounds.width, 2 * reach})) {
        if (!scene.isPresent(box, at)) continue;
        if (from.kind == Hit::Kind::Box) offer(box);
        for (int port = scene.boxes[box].firstPort; from.kind == Hit::Kind::Port && port < scene.endOfPorts(box);
             ++port)
            if (scene.valueOfPort(port, at)) offer(port);
    }
    return best.hit();
}

}  // namespace

Hit neighbour(const Scene& scene, const Hit& from, Walk way, bool toTensor, const Revision& at) {
    const bool isPort = from.kind == Hit::Kind::Port;
    if (way == Walk::Up)
        return isPort ? Hit{Hit::Kind::Box, scene.ports[from.index].box} : above(scene, from.index, toTensor, at);
    if (way != Walk::Down) return beside(scene, from, way == Walk::Left ? -1 : 1, at);
    if (isPort) return below(scene, from.index, from.index + 1, false, at);
    return below(scene, scene.boxes[from.index].firstPort, scene.endOfPorts(from.index), toTensor, at);
}

Hit firstBoxIn(const Scene& scene, const QRectF& inPicture, const Revision& at) {
    const QRectF area = scene.turned(inPicture);
    CheapestHit best;
    for (const int box : scene.boxIndex.within(area))
        if (scene.isPresent(box, at))
            best.offer({Hit::Kind::Box, box},
                       scene.flowRect(box).top() + (area.contains(scene.flowRect(box)) ? 0 : 2 * area.height()));
    return best.hit();
}

}  // namespace graphstep::canvas
