#include "views/canvas/captions.h"
#include "views/canvas/scene.h"
#include "views/canvas/type_face.h"
#include "views/common/format.h"

#include <cmath>
#include <set>

namespace graphstep::canvas {
namespace {

constexpr int neighbourhoodReach = 3;
constexpr std::size_t mostSeparateOutputs = 8;
constexpr std::size_t mostParallelTensors = 3;
constexpr double labelHeight = 16;
constexpr double widestLabel = 330;
constexpr double roomForRunSizes = 110;
constexpr double tagHeight = 20;

/// Boxes of a few widths look tidier than boxes that each fit their text.
double steppedWidth(double needed, double least, double most) {
    return std::clamp(std::ceil(needed / 20) * 20, least, most);
}

class SceneBuilder {
public:
    explicit SceneBuilder(Scene& scene)
        : m_scene(scene), m_structure(*scene.structure), m_first(m_structure.history, StepId(0)),
          m_last(m_structure.history) {}

    void run(const Progress& progress) {
        addBoxes(shownItems(), progress);
        addPorts(progress);
        addEdges();
        if (m_scene.folding.isSideways) turnDiagram();
        m_scene.placed = placement::place(m_diagram, progress);
        buildIndices();
    }

private:
    struct Outlet {
        ScenePort port;
        std::vector<int> wires;
    };

    void turnDiagram() {
        const auto turn = [](placement::Size& size) { std::swap(size.width, size.height); };
        for (placement::Box& box : m_diagram.boxes) {
            turn(box.size);
            std::ranges::for_each(box.labels, turn);
        }
        for (placement::Edge& edge : m_diagram.edges) turn(edge.tag);
        for (placement::Frame& frame : m_diagram.frames) frame.titleWidth = 0;
        m_diagram.isTurned = true;
    }

    std::vector<bool> shownItems() const {
        const Folding& folding = m_scene.folding;
        std::vector<bool> shown(m_structure.items.size(), folding.neighbourhoodOf < 0);
        if (folding.neighbourhoodOf >= 0) {
            for (const auto direction : {Structure::Direction::Upstream, Structure::Direction::Downstream})
                for (const Revision* at : {&m_first, &m_last}) {
                    const auto near =
                        m_structure.reachable({folding.neighbourhoodOf}, direction, neighbourhoodReach, *at);
                    for (std::size_t item = 0; item < near.size(); ++item) shown[item] = shown[item] || near[item];
                }
            // A wire that runs through a transient node needs that node's place.
            for (const Wire& wire : m_structure.wires)
                for (const int leg : wire.legs)
                    if (shown[wire.from] && shown[wire.to]) shown[m_structure.wires[leg].to] = true;
        } else if (folding.showsOnlyDataPath) {
            for (std::size_t item = 0; item < shown.size(); ++item) shown[item] = m_structure.items[item].isOnDataPath;
            for (const Wire& wire : m_structure.wires)
                if (m_structure.items[wire.to].kind == Item::Kind::Sink) shown[wire.from] = true;
        }
        return shown;
    }

    void addBoxes(const std::vector<bool>& shown, const Progress& progress) {
        const std::vector<Group>& groups = m_structure.groups;
        const int groupCount = m_scene.folding.neighbourhoodOf < 0 ? static_cast<int>(groups.size()) : 0;
        m_scene.itemBoxes.assign(shown.size(), -1);
        std::vector<int> open;
        for (int item = 0, group = 0; item < std::ssize(shown); ++item) {
            progress.checkpoint();
            int closed = -1;
            for (; group < groupCount && groups[group].first <= item; ++group) {
                if (closed >= 0 || groups[group].first < item) continue;
                if (m_scene.folding.folds[group] == Fold::Closed) closed = group;
                if (m_scene.folding.folds[group] == Fold::Open) open.push_back(group);
            }
            const int last = closed < 0 ? item : groups[closed].last;
            bool isShown = false;
            bool isOnDataPath = false;
            for (int member = item; member <= last; ++member) {
                isShown = isShown || shown[member];
                isOnDataPath = isOnDataPath || m_structure.items[member].isOnDataPath;
                if (shown[member]) m_scene.itemBoxes[member] = static_cast<int>(m_scene.boxes.size());
            }
            if (isShown) {
                m_scene.boxes.push_back({closed < 0 ? shapeOf(item) : SceneBox::Shape::Group, item, closed});
                m_diagram.boxes.push_back(
                    {.size = sizeOf(m_scene.boxes.back()), .minor = !isOnDataPath, .hasFreePorts = closed >= 0});
            }
            item = last;
        }
        for (const int group : open) addFrame(group);
    }

    void addFrame(int group) {
        const auto boxFrom = [&](int item) {
            return static_cast<int>(std::ranges::lower_bound(m_scene.boxes, item, {}, &SceneBox::item) -
                                    m_scene.boxes.begin());
        };
        const int first = boxFrom(m_structure.groups[group].first);
        const int end = boxFrom(m_structure.groups[group].last + 1);
        if (first == end) return;
        const BoxCaption caption = groupCaption(m_structure, group);
        const double width =
            std::min(m_faces.labelBold.width(caption.title) + m_faces.small.width(caption.detail) + 40, 280.0);
        m_scene.frames.push_back(group);
        m_scene.frameTitleWidths.push_back(width);
        m_diagram.frames.push_back({first, end - 1, width + 8});
    }

    SceneBox::Shape shapeOf(int index) const {
        const Item& item = m_structure.items[index];
        if (item.kind != Item::Kind::Node) return SceneBox::Shape::Terminal;
        if (m_first.node(item.node).transform) return SceneBox::Shape::Transform;
        return item.isOnDataPath ? SceneBox::Shape::Node : SceneBox::Shape::SmallNode;
    }

    placement::Size sizeOf(const SceneBox& box) const {
        const BoxCaption caption = boxCaption(m_structure, box, m_last);
        const double title = m_faces.title.width(caption.title);
        const double detail = m_faces.small.width(caption.detail);
        const double note = m_faces.small.width(caption.note);
        switch (box.shape) {
        case SceneBox::Shape::Terminal: return {steppedWidth(title + 36, 100, 260), 30};
        case SceneBox::Shape::Transform: return {steppedWidth(title + 36, 160, 280), 32};
        case SceneBox::Shape::SmallNode:
            return {steppedWidth(std::max(title, note) + 28, 80, 200), note > 0 ? 40.0 : 28.0};
        case SceneBox::Shape::Group:
            return {steppedWidth(std::max(title + detail + 58, note + 30), 240, 340), note > 0 ? 64.0 : 48.0};
        case SceneBox::Shape::Node: break;
        }
        return {steppedWidth(title + detail + 38, 240, 340), 46};
    }

    /// Whether a wire needs an edge of its own between two boxes.
    bool isDrawn(const Wire& wire) const {
        const int from = m_scene.boxOf(wire.from);
        const int to = m_scene.boxOf(wire.to);
        return wire.legs.empty() && from >= 0 && to >= 0 && (from != to || m_scene.boxes[from].group < 0);
    }

    /// The outputs of a box's items that something outside reads. A node has at least one, to show its shape.
    std::vector<Outlet> outletsOf(int box) const {
        std::vector<Outlet> outlets;
        for (int item = m_scene.boxes[box].item, last = m_scene.lastItem(box); item <= last; ++item) {
            std::map<int, std::vector<int>> wiresByPort;
            for (const int wire : m_structure.wiresOutOf[item])
                if (isDrawn(m_structure.wires[wire]))
                    wiresByPort[std::max(m_structure.wires[wire].fromPort, 0)].push_back(wire);
            if (wiresByPort.empty() && m_scene.boxes[box].group < 0 && m_structure.items[item].kind != Item::Kind::Sink)
                wiresByPort[0] = {};
            const auto isControl = [&](int wire) { return m_structure.wires[wire].isControl(); };
            for (auto& [port, wires] : wiresByPort)
                outlets.push_back(
                    {{box, item, port, 1, !wires.empty() && std::ranges::all_of(wires, isControl)}, std::move(wires)});
        }
        return outlets;
    }

    /// Joins outlets that go to the same boxes, with a closed group at one end. Shape arithmetic is always bundled,
    /// and data only if there are many tensors.
    std::vector<Outlet> bundled(std::vector<Outlet> outlets) const {
        enum class Load { Data, Minor, Control };
        const bool isCrowded = outlets.size() > mostSeparateOutputs;
        std::map<std::pair<Load, std::set<int>>, std::vector<std::size_t>> bundles;
        for (std::size_t index = 0; index < outlets.size(); ++index) {
            const Item& source = m_structure.items[outlets[index].port.item];
            const bool leavesGroup = m_scene.boxes[outlets[index].port.box].group >= 0;
            bool canJoin = !source.isTransient;
            std::set<int> targets;
            for (const int wire : outlets[index].wires) {
                const int reader = m_structure.wires[wire].to;
                targets.insert(m_scene.boxOf(reader));
                const bool entersGroup = m_scene.boxes[m_scene.boxOf(reader)].group >= 0;
                canJoin = canJoin && (entersGroup || (leavesGroup && !m_structure.items[reader].isTransient));
            }
            const Load load = outlets[index].port.isControl       ? Load::Control
                              : isCrowded || !source.isOnDataPath ? Load::Minor
                                                                  : Load::Data;
            if (canJoin) bundles[{load, std::move(targets)}].push_back(index);
        }
        for (const auto& [way, members] : bundles) {
            if (way.first == Load::Data && members.size() <= mostParallelTensors) continue;
            Outlet& kept = outlets[members.front()];
            for (const std::size_t index : std::span(members).subspan(1)) {
                kept.port.tensorCount += std::exchange(outlets[index].port.tensorCount, 0);
                kept.wires.insert(kept.wires.end(), outlets[index].wires.begin(), outlets[index].wires.end());
            }
        }
        std::erase_if(outlets, [](const Outlet& outlet) { return outlet.port.tensorCount == 0; });
        return outlets;
    }

    void addPorts(const Progress& progress) {
        m_wirePorts.assign(m_structure.wires.size(), -1);
        for (int box = 0; box < std::ssize(m_scene.boxes); ++box) {
            progress.checkpoint();
            m_scene.boxes[box].firstPort = static_cast<int>(m_scene.ports.size());
            std::vector<Outlet> outlets = outletsOf(box);
            if (outlets.size() > 1) outlets = bundled(std::move(outlets));
            for (const Outlet& outlet : outlets) {
                for (const int wire : outlet.wires) m_wirePorts[wire] = static_cast<int>(m_scene.ports.size());
                m_scene.ports.push_back(outlet.port);
                m_diagram.boxes[box].labels.push_back({labelWidth(outlet.port), labelHeight});
            }
        }
    }

    double labelWidth(const ScenePort& port) const {
        if (port.isBundle()) return m_faces.label.width(bundleCaption(port.tensorCount, port.isControl)) + 4;
        double widest = 0;
        for (const Look& look : m_looks) {
            const ValueId value = m_structure.valueAt(port.item, port.itemPort, look.at);
            if (!value) continue;
            const EdgeCaption caption = edgeCaption(m_structure, value, look);
            const QString key = returnedKey(m_structure, m_scene.boxes[port.box].group, value);
            widest = std::max(widest, m_faces.label.width(key + caption.shape) + caption.tailWidth(m_faces));
            // A run puts numbers in the place of question marks.
            if (!look.showsDeclared && caption.shape.contains('?')) widest = std::max(widest, roomForRunSizes);
        }
        return std::clamp(std::ceil(widest) + 4, 40.0, widestLabel);
    }

    void addEdges() {
        std::vector<int> wireEdges(m_structure.wires.size(), -1);
        std::unordered_map<int, int>
            edgeFromPort;  // Into the current box. A closed group, or a bundle, needs only one.
        for (int box = 0; box < std::ssize(m_scene.boxes); ++box) {
            const bool isGroup = m_scene.boxes[box].group >= 0;
            if (!edgeFromPort.empty()) edgeFromPort = {};
            for (int item = m_scene.boxes[box].item, last = m_scene.lastItem(box); item <= last; ++item)
                for (const int index : m_structure.wiresInto[item]) {
                    const Wire& wire = m_structure.wires[index];
                    if (!isDrawn(wire)) continue;
                    const int port = m_wirePorts[index];
                    const int next = static_cast<int>(m_scene.edges.size());
                    const bool isShared = isGroup || m_scene.ports[port].isBundle();
                    wireEdges[index] = isShared ? edgeFromPort.try_emplace(port, next).first->second : next;
                    if (wireEdges[index] == next) addEdge(wire, port, isGroup ? next : wire.toPort);
                }
        }
        for (int index = 0; index < std::ssize(m_structure.wires); ++index) {
            const Wire& wire = m_structure.wires[index];
            if (wireEdges[index] >= 0) m_scene.carriers.push_back({wireEdges[index], index});
            for (const int leg : wire.legs) {
                const int edge = wireEdges[leg];
                if (edge < 0 || m_scene.boxOf(wire.to) < 0) continue;
                const bool runsOn = leg != wire.legs.back() && m_scene.boxes[m_scene.edges[edge].target].group < 0;
                m_scene.carriers.push_back({edge, index, runsOn});
            }
        }
        // An edge that carries both is drawn as data.
        std::ranges::stable_partition(
            m_scene.carriers, [&](const Carrier& carrier) { return !m_structure.wires[carrier.wire].isControl(); });
    }

    void addEdge(const Wire& wire, int port, int targetPort) {
        const int target = m_scene.boxOf(wire.to);
        const bool closesCycle = wire.from >= wire.to && m_structure.exists(wire, m_first);
        const ScenePort& source = m_scene.ports[port];
        m_scene.edges.push_back({port, target});
        m_diagram.edges.push_back(
            {source.box, port - m_scene.boxes[source.box].firstPort, target, targetPort, tagSize(port), closesCycle});
    }

    placement::Size tagSize(int port) {
        m_tagWidths.resize(m_scene.ports.size());
        double& width = m_tagWidths[port];
        if (width == 0) {
            const ScenePort& source = m_scene.ports[port];
            const QString name =
                sourceCaption(m_structure, source.item, source.isControl ? -1 : source.itemPort, m_last);
            width = steppedWidth(m_faces.small.width(name) + 28, 100, 180);
        }
        return {width, tagHeight};
    }

    void buildIndices() {
        m_scene.carriersOf = placement::Buckets::by(m_scene.edges.size(), m_scene.carriers, &Carrier::edge);
        m_scene.edgesInto = placement::Buckets::by(m_scene.boxes.size(), m_scene.edges, &SceneEdge::target);
        m_scene.edgesOutOf = placement::Buckets::by(m_scene.ports.size(), m_scene.edges, &SceneEdge::port);

        std::vector<QRectF> boxRects;
        for (const placement::PlacedBox& box : m_scene.placed.boxes) {
            boxRects.push_back(toQRect(box.rect));
            for (const placement::PlacedOutput& output : box.outputs)
                boxRects.back() |= toQRect(output.label).adjusted(-12, 0, 0, 0);
        }
        std::vector<QRectF> edgeRects;
        for (std::size_t index = 0; index < m_scene.edges.size(); ++index) {
            const placement::PlacedEdge& edge = m_scene.placed.edges[index];
            QRectF rect = boxRects[m_scene.edges[index].target];
            for (const placement::Point& point : edge.route) rect |= QRectF(point.x - 1, point.y, 2, 1);
            edgeRects.push_back(edge.tag < 0 ? rect : rect | toQRect(m_scene.placed.tags[edge.tag]));
        }
        m_scene.boxIndex = BandIndex(std::move(boxRects));
        m_scene.edgeIndex = BandIndex(std::move(edgeRects));
    }

    Scene& m_scene;
    const Structure& m_structure;
    Revision m_first;
    Revision m_last;
    /// The ways in which an edge may be labelled.
    std::array<Look, 3> m_looks{Look{.at = m_first}, Look{.at = m_last}, Look{.at = m_first, .showsDeclared = true}};
    TypeFaces m_faces;
    placement::Diagram m_diagram;
    std::vector<int> m_wirePorts;
    std::vector<double> m_tagWidths;
};

}  // namespace

Scene::Scene(StructurePtr source, Folding shown, const Progress& progress)
    : structure(std::move(source)), folding(std::move(shown)) {
    SceneBuilder(*this).run(progress);
}

}  // namespace graphstep::canvas
