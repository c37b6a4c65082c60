#include "views/canvas/scene.h"

#include "views/canvas/route_path.h"

#include <QPainterPathStroker>

#include <set>

namespace graphstep::canvas {
namespace {

bool passesNear(const placement::Route& route, QPointF point, double tolerance) {
    QPainterPath path;
    appendRoute(path, route, QRectF(point, point).adjusted(-tolerance, -tolerance, tolerance, tolerance));
    QPainterPathStroker stroker;
    stroker.setWidth(2 * tolerance);
    return stroker.createStroke(path).contains(point);
}

}  // namespace

QRectF Scene::flowRect(int box) const {
    return toQRect(placed.boxes[box].rect);
}

QRectF Scene::bounds() const {
    return turned(toQRect(placed.bounds));
}

QRectF Scene::labelRect(int port) const {
    return turned(toQRect(output(port).label));
}

QRectF Scene::tagRect(int tag) const {
    return turned(toQRect(placed.tags[tag]));
}

QRectF Scene::frameRect(int frame) const {
    return turned(toQRect(placed.frames[frame]));
}

QRectF Scene::frameTitleRect(int frame) const {
    return {frameRect(frame).topLeft(), QSizeF(frameTitleWidths[frame], placement::frameTitleHeight)};
}

const placement::PlacedOutput& Scene::output(int port) const {
    const int box = ports[port].box;
    return placed.boxes[box].outputs[port - boxes[box].firstPort];
}

int Scene::lastItem(int box) const {
    return boxes[box].group < 0 ? boxes[box].item : structure->groups[boxes[box].group].last;
}

bool Scene::isPresent(int box, const Revision& at) const {
    return boxes[box].group >= 0 || structure->exists(boxes[box].item, at);
}

ValueId Scene::valueOfPort(int port, const Revision& at) const {
    if (ports[port].isBundle()) return {};
    if (boxes[ports[port].box].group < 0) return structure->valueAt(ports[port].item, ports[port].itemPort, at);
    // Which of a group's nodes gives the tensor can change from step to step.
    for (const int edge : edgesOutOf[port])
        if (const ValueId value = valueOfEdge(edge, at)) return value;
    return {};
}

int Scene::portOf(ValueId value, const Revision& at) const {
    const int box = boxOf(structure->itemOf(value, at));
    if (box < 0) return -1;
    for (int port = boxes[box].firstPort; port < endOfPorts(box); ++port)
        if (valueOfPort(port, at) == value) return port;
    return -1;
}

const Wire* Scene::wireOn(int edge, const Revision& at, bool runsOn) const {
    for (const int index : carriersOf[edge]) {
        const Wire& wire = structure->wires[carriers[index].wire];
        if (carriers[index].runsOn == runsOn && structure->exists(wire, at)) return &wire;
    }
    return nullptr;
}

const Wire* Scene::wireOn(int edge, const Revision& at) const {
    const Wire* ending = wireOn(edge, at, false);
    return ending ? ending : wireOn(edge, at, true);
}

ValueId Scene::valueOfEdge(int edge, const Revision& at) const {
    const Wire* wire = ports[edges[edge].port].isBundle() ? nullptr : wireOn(edge, at);
    return wire ? structure->valueAt(wire->from, wire->fromPort, at) : ValueId();
}

ValueId Scene::valueOf(const Hit& hit, const Revision& at) const {
    if (hit.kind == Hit::Kind::Port) return valueOfPort(hit.index, at);
    if (hit.kind == Hit::Kind::Edge || hit.kind == Hit::Kind::Tag) return valueOfEdge(hit.index, at);
    if (hit.kind != Hit::Kind::Box || boxes[hit.index].shape != SceneBox::Shape::Terminal) return {};
    return structure->valueAt(boxes[hit.index].item, 0, at);
}

std::vector<const Wire*> Scene::wiresOf(const Hit& hit, const Revision& at) const {
    std::vector<const Wire*> found;
    std::set<std::pair<int, int>> sources;
    const auto add = [&](int edge) {
        for (const int carrier : carriersOf[edge])
            if (const Wire& wire = structure->wires[carriers[carrier].wire];
                structure->exists(wire, at) && sources.emplace(wire.from, wire.fromPort).second)
                found.push_back(&wire);
    };
    if (hit.kind == Hit::Kind::Edge) add(hit.index);
    if (hit.kind == Hit::Kind::Port) std::ranges::for_each(edgesOutOf[hit.index], add);
    if (hit.kind == Hit::Kind::Tag)
        for (const int edge : edgesInto[edges[hit.index].target])
            if (placed.edges[edge].tag == placed.edges[hit.index].tag) add(edge);
    return found;
}

Hit Scene::hitAt(QPointF inPicture, double tolerance, const Revision& at) const {
    const QPointF point = turned(inPicture);
    const QRectF near(point.x() - tolerance, point.y() - tolerance, 2 * tolerance, 2 * tolerance);
    for (const int box : boxIndex.within(near)) {
        if (!isPresent(box, at)) continue;
        if (flowRect(box).contains(point)) return {Hit::Kind::Box, box};
        for (int port = boxes[box].firstPort; port < endOfPorts(box); ++port)
            if ((valueOfPort(port, at) || ports[port].isBundle()) &&
                (toQRect(output(port).label).intersects(near) || passesNear(output(port).route, point, tolerance)))
                return {Hit::Kind::Port, port};
    }
    for (int frame = 0; frame < std::ssize(frames); ++frame)
        if (frameTitleRect(frame).contains(inPicture)) return {Hit::Kind::FrameTitle, frame};
    for (const int edge : edgeIndex.within(near)) {
        if (!wireOn(edge, at)) continue;
        const auto& [route, tag, branch] = placed.edges[edge];
        if (tag >= 0 && toQRect(placed.tags[tag]).contains(point)) return {Hit::Kind::Tag, edge};
        if (passesNear(route, point, tolerance)) return {Hit::Kind::Edge, edge};
        if (!wireOn(edge, at, true)) continue;
        const placement::Point end = output(boxes[edges[edge].target].firstPort).route.back();
        if (passesNear({route.back(), end}, point, tolerance)) return {Hit::Kind::Edge, edge};
    }
    return {};
}

}  // namespace graphstep::canvas
