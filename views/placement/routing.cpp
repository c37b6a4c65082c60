#include "views/placement/routing.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <ranges>
#include <set>

namespace graphstep::placement {
namespace {

constexpr double arrowRoom = 8;
constexpr double narrowestGap = 6;
constexpr double widestGap = 110;
constexpr double framePadding = 12;
constexpr double frameClearance = 12;  ///< From a frame's side to an edge that runs along it.

Rect unite(const Rect& a, const Rect& b) {
    const double x = std::min(a.x, b.x);
    const double y = std::min(a.y, b.y);
    return {x, y, std::max(a.x + a.width, b.x + b.width) - x, std::max(a.y + a.height, b.y + b.height) - y};
}

/// Adds a point, and drops the one before if it lies on the way.
void extend(Route& route, Point point) {
    const std::size_t size = route.size();
    if (size > 0 && route.back().x == point.x && route.back().y == point.y) return;
    if (size > 1 && route[size - 1].x == point.x && route[size - 2].x == point.x) route.pop_back();
    route.push_back(point);
}

class Router {
public:
    Router(const Diagram& diagram, const Layers& layers)
        : m_diagram(diagram), m_layers(layers), m_vertices(layers.vertices), m_bands(layers.rows.size()) {}

    Placement run() {
        measureFrames();
        stackRows();
        for (int box = 0; box < std::ssize(m_diagram.boxes); ++box) placeBox(box);
        for (const Tag& tag : m_layers.tags) {
            const Vertex& vertex = m_vertices[tag.vertex];
            m_placed.tags.push_back({vertex.x - tag.size.width / 2, m_bands[vertex.row].bottom - tag.size.height,
                                     tag.size.width, tag.size.height});
        }
        for (int edge = 0; edge < std::ssize(m_diagram.edges); ++edge) traceEdge(edge);
        placeFrames();

        m_placed.bounds = m_placed.boxes[0].rect;
        for (const Vertex& vertex : m_vertices) m_placed.bounds = unite(m_placed.bounds, footprint(vertex));
        for (const Rect& frame : m_placed.frames) m_placed.bounds = unite(m_placed.bounds, frame);
        return std::move(m_placed);
    }

private:
    /// A row's extent. Edges may turn between one row's `exit` and the next row's `entry`.
    struct Band {
        double entry = 0;
        double top = 0;
        double bottom = 0;
        double exit = 0;
        int framesOpened = 0;
        int framesClosed = 0;
    };
    struct FrameRows {
        int first = std::numeric_limits<int>::max();
        int last = 0;
        int openedOutside = 0;  ///< How many enclosing frames begin in the same row.
        int closedOutside = 0;
    };

    Rect footprint(const Vertex& vertex) const {
        const Band& band = m_bands[vertex.row];
        return {vertex.x - vertex.left, band.top, vertex.left + vertex.right, band.bottom - band.top};
    }

    void measureFrames() {
        for (const Frame& frame : m_diagram.frames) {
            FrameRows rows;
            for (int box = frame.first; box <= frame.last; ++box) {
                rows.first = std::min(rows.first, m_vertices[box].row);
                rows.last = std::max(rows.last, m_vertices[box].row + rowsTaken(m_diagram.boxes[box]) - 1);
            }
            rows.openedOutside = m_bands[rows.first].framesOpened++;
            rows.closedOutside = m_bands[rows.last].framesClosed++;
            m_frameRows.push_back(rows);
        }
    }

    void stackRows() {
        double y = 0;
        for (std::size_t row = 0; row < m_bands.size(); ++row) {
            double height = 0;
            double widestTurn = 0;
            for (const int id : m_layers.rows[row]) {
                height = std::max(height, m_vertices[id].height);
                for (const int index : m_layers.linksAbove[id]) {
                    const Link& link = m_layers.links[index];
                    widestTurn = std::max(widestTurn, std::abs(m_vertices[link.upper].x + link.upperOffset -
                                                               m_vertices[id].x - link.lowerOffset));
                }
            }
            Band& band = m_bands[row];
            band.entry = y + std::round(std::clamp(2.6 * std::sqrt(widestTurn), narrowestGap, widestGap));
            band.top = band.entry + arrowRoom + band.framesOpened * frameTitleHeight;
            band.bottom = band.top + std::ceil(height);
            y = band.exit = band.bottom + band.framesClosed * framePadding;
        }
    }

    void placeBox(int index) {
        const Box& box = m_diagram.boxes[index];
        const Vertex& vertex = m_vertices[index];
        const double top = m_bands[vertex.row].top;
        PlacedBox placed{.rect = {vertex.x - box.size.width / 2, top, box.size.width, box.size.height}};
        for (std::size_t port = 0; port < box.labels.size(); ++port) {
            const Trunk& trunk = m_layers.trunks[m_layers.firstTrunk[index] + port];
            Route route{{vertex.x + trunk.offset, top + box.size.height}};
            double labelTop = top + box.size.height + labelDrop;
            if (rowsTaken(box) > 1) {
                descend(route, vertex.row + 1, m_vertices[trunk.firstLane].x);
                labelTop = m_bands[vertex.row + 1].top;
            }
            const Size& label = box.labels[port];
            const double x = route.back().x;
            extend(route, {x, labelTop + label.height});
            placed.outputs.push_back({std::move(route), {x + labelIndent, labelTop, label.width, label.height}});
        }
        m_placed.boxes.push_back(std::move(placed));
    }

    /// Continues a route that is in the row above `row` to the top of `row`, at `x`.
    void descend(Route& route, int row, double x) const {
        if (x != route.back().x) {
            extend(route, {route.back().x, m_bands[row - 1].exit});
            extend(route, {x, m_bands[row].entry});
        }
        extend(route, {x, m_bands[row].top});
    }

    void traceEdge(int index) {
        const Edge& edge = m_diagram.edges[index];
        const Link& last = m_layers.links[m_layers.lastLink[index]];
        const Vertex& target = m_vertices[edge.to];
        PlacedEdge placed{.tag = m_layers.tagOf[index], .branch = m_bands[target.row - 1].exit};
        if (placed.tag >= 0) {
            placed.route = {{m_vertices[last.upper].x, m_bands[target.row - 1].bottom}};
        } else {
            placed.route = {m_placed.boxes[edge.from].outputs[edge.fromPort].route.back()};
            const Trunk& trunk = m_layers.trunks[m_layers.firstTrunk[edge.from] + edge.fromPort];
            const int lanes = target.row - m_vertices[edge.from].row - 1;
            for (int lane = rowsTaken(m_diagram.boxes[edge.from]) - 1; lane < lanes; ++lane) {
                const Vertex& vertex = m_vertices[trunk.firstLane + lane];
                if (vertex.x != placed.route.back().x) descend(placed.route, vertex.row, vertex.x);
            }
        }
        descend(placed.route, target.row, target.x + last.lowerOffset);
        m_placed.edges.push_back(std::move(placed));
    }

    /// A frame has its rows to itself, so it need only be wide enough. Inner frames are done first.
    void placeFrames() {
        const std::vector<Frame>& frames = m_diagram.frames;
        m_placed.frames.resize(frames.size());
        std::vector<std::size_t> done;
        for (std::size_t i = frames.size(); i-- > 0;) {
            const FrameRows& rows = m_frameRows[i];
            Rect inside = footprint(m_vertices[frames[i].first]);
            for (int row = rows.first; row <= rows.last; ++row)
                for (const int id : m_layers.rows[row])
                    if (!m_vertices[id].isLane || m_vertices[id].height > 0)
                        inside = unite(inside, footprint(m_vertices[id]));
            for (; !done.empty() && frames[done.back()].first <= frames[i].last; done.pop_back())
                inside = unite(inside, m_placed.frames[done.back()]);
            done.push_back(i);

            const double top = m_bands[rows.first].entry + rows.openedOutside * frameTitleHeight;
            const double bottom = m_bands[rows.last].exit - rows.closedOutside * framePadding - framePadding / 2;
            const auto [left, right] = sidesAround(inside, rows, frames[i].titleWidth);
            m_placed.frames[i] = {left, top, right - left, bottom - top};
        }
    }

    /// Moves a frame's sides outwards until no edge runs along them or through its title.
    std::pair<double, double> sidesAround(const Rect& inside, const FrameRows& rows, double titleWidth) const {
        std::set<std::pair<double, double>> edges;  // Where each runs, and the room that it wants on its left.
        for (int row = rows.first; row <= rows.last; ++row)
            for (const int id : m_layers.rows[row]) {
                const Vertex& vertex = m_vertices[id];
                if (vertex.isLane) edges.emplace(vertex.x, frameClearance);
                if (row > rows.first) continue;
                for (const int link : m_layers.linksAbove[id])
                    edges.emplace(vertex.x + m_layers.links[link].lowerOffset, titleWidth);
            }
        double left = inside.x - (m_diagram.isTurned ? frameTitleHeight - 6 : framePadding);
        for (const auto& [x, room] : std::views::reverse(edges))
            if (left > x - room && left < x + frameClearance) left = x - room;
        double right = inside.x + inside.width + framePadding;
        for (const auto& edge : edges)
            if (std::abs(right - edge.first) < frameClearance) right = edge.first + frameClearance;
        return {left, right};
    }

    const Diagram& m_diagram;
    const Layers& m_layers;
    const std::vector<Vertex>& m_vertices;
    std::vector<Band> m_bands;
    std::vector<FrameRows> m_frameRows;
    Placement m_placed;
};

}  // namespace

Placement routeEdges(const Diagram& diagram, const Layers& layers) {
    return Router(diagram, layers).run();
}

}  // namespace graphstep::placement
