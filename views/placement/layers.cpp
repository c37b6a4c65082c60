#include "views/placement/layers.h"

#include <algorithm>

namespace graphstep::placement {
namespace {

constexpr double boxMargin = 13;
constexpr double laneMargin = 7;
constexpr double portPitch = 26;
constexpr double portInset = 16;

/// Where port `index` of `count` meets its box. Port `centre` is in the middle.
double portOffset(int index, int count, int centre, double boxWidth) {
    const double room = std::max(boxWidth / 2 - portInset, boxWidth / 4);
    const int onThisSide = index < centre ? centre : count - 1 - centre;
    return index == centre ? 0 : (index - centre) * std::min(portPitch, room / onThisSide);
}

class LayerBuilder {
public:
    LayerBuilder(const Diagram& diagram, const Ranking& ranking)
        : m_boxes(diagram.boxes), m_edges(diagram.edges), m_ranking(ranking) {}

    Layers run() {
        for (std::size_t box = 0; box < m_boxes.size(); ++box) addBox(m_boxes[box], m_ranking.row[box]);
        const Buckets outOf = Buckets::by(m_boxes.size(), m_edges, &Edge::from);
        for (int box = 0; box < std::ssize(m_boxes); ++box) addTrunks(box, outOf[box]);
        m_layers.lastLink.resize(m_edges.size());
        m_layers.tagOf.assign(m_edges.size(), -1);
        const Buckets into = Buckets::by(m_boxes.size(), m_edges, &Edge::to);
        for (int box = 0; box < std::ssize(m_boxes); ++box) addInputs(box, {into[box].begin(), into[box].end()});

        for (const Link& link : m_layers.links)
            if (link.isMain) m_layers.vertices[link.upper].isMain = m_layers.vertices[link.lower].isMain = true;
        const std::size_t count = m_layers.vertices.size();
        m_layers.linksAbove = Buckets::by(count, m_layers.links, &Link::lower);
        m_layers.linksBelow = Buckets::by(count, m_layers.links, &Link::upper);
        m_layers.rows.resize(m_ranking.segmentStarts.back());
        for (int vertex = 0; vertex < count; ++vertex) m_layers.rows[m_layers.vertices[vertex].row].push_back(vertex);
        return std::move(m_layers);
    }

private:
    int nextVertex() const { return static_cast<int>(m_layers.vertices.size()); }

    void addBox(const Box& box, int row) {
        const double half = box.size.width / 2 + boxMargin;
        Vertex vertex{
            .row = row, .left = half, .right = half, .height = box.size.height, .hasFreePorts = box.hasFreePorts};
        if (box.labels.size() == 1) {
            vertex.right = std::max(half, labelIndent + box.labels[0].width + laneMargin);
            vertex.height += labelDrop + box.labels[0].height;
        }
        m_layers.vertices.push_back(vertex);
    }

    void addTrunks(int box, std::span<const int> edges) {
        const std::vector<Size>& labels = m_boxes[box].labels;
        const int ports = static_cast<int>(labels.size());
        const int row = m_ranking.row[box];
        const std::size_t first = m_layers.trunks.size();
        m_layers.firstTrunk.push_back(static_cast<int>(first));
        m_layers.trunks.resize(first + ports, {.laneCount = rowsTaken(m_boxes[box]) - 1});

        int mainPort = -1;
        int mainLanes = 0;
        for (const int edge : edges) {
            if (m_ranking.isStub[edge]) continue;
            const int lanes = m_ranking.row[m_edges[edge].to] - row - 1;
            Trunk& trunk = m_layers.trunks[first + m_edges[edge].fromPort];
            trunk.laneCount = std::max(trunk.laneCount, lanes);
            if (m_ranking.isMain[edge]) std::tie(mainPort, mainLanes) = std::pair(m_edges[edge].fromPort, lanes);
        }
        for (int port = 0; port < ports; ++port) {
            Trunk& trunk = m_layers.trunks[first + port];
            trunk.offset = portOffset(port, ports, mainPort < 0 ? (ports - 1) / 2 : mainPort, m_boxes[box].size.width);
            trunk.firstLane = nextVertex();
            for (int lane = 0; lane < trunk.laneCount; ++lane) {
                Vertex vertex{.row = row + 1 + lane, .left = laneMargin, .right = laneMargin, .isLane = true};
                if (lane == 0 && ports > 1) {
                    vertex.right += labelIndent + labels[port].width;
                    vertex.height = labels[port].height;
                }
                m_layers.links.push_back({.upper = lane == 0 ? box : nextVertex() - 1,
                                          .lower = nextVertex(),
                                          .upperOffset = lane == 0 ? trunk.offset : 0,
                                          .isMain = port == mainPort && lane < mainLanes});
                m_layers.vertices.push_back(vertex);
            }
        }
    }

    void addInputs(int box, std::vector<int> edges) {
        std::ranges::stable_sort(edges, {}, [&](int edge) {
            // Where the order is free, all stubs come together and share a tag.
            return std::pair(m_boxes[box].hasFreePorts && !m_ranking.isStub[edge], m_edges[edge].toPort);
        });
        // A socket is a place on the box's top side. Edges into one port share one, as do neighbouring stubs.
        std::vector<int> sockets(edges.size());
        int centre = -1;
        for (std::size_t i = 0; i < edges.size(); ++i) {
            if (i > 0) {
                const bool shares = m_edges[edges[i]].toPort == m_edges[edges[i - 1]].toPort ||
                                    (m_ranking.isStub[edges[i]] && m_ranking.isStub[edges[i - 1]]);
                sockets[i] = sockets[i - 1] + (shares ? 0 : 1);
            }
            if (edges[i] == m_ranking.principal[box]) centre = sockets[i];
        }
        for (std::size_t i = 0; i < edges.size(); ++i) {
            const int edge = edges[i];
            if (m_ranking.isStub[edge] && i > 0 && m_ranking.isStub[edges[i - 1]]) {
                m_layers.lastLink[edge] = m_layers.lastLink[edges[i - 1]];
                joinLastTag(edge);
                continue;
            }
            Link link{.lower = box,
                      .lowerOffset = portOffset(sockets[i], sockets.back() + 1,
                                                centre < 0 ? sockets.back() / 2 : centre, m_boxes[box].size.width),
                      .isMain = m_ranking.isMain[edge]};
            if (m_ranking.isStub[edge]) {
                link.upper = nextVertex();
                m_layers.tags.push_back({.vertex = nextVertex()});
                m_layers.vertices.push_back({.row = m_ranking.row[box] - 1});
                joinLastTag(edge);
            } else {
                const int source = m_edges[edge].from;
                const Trunk& trunk = m_layers.trunks[m_layers.firstTrunk[source] + m_edges[edge].fromPort];
                const int lanes = m_ranking.row[box] - m_ranking.row[source] - 1;
                link.upper = lanes == 0 ? source : trunk.firstLane + lanes - 1;
            }
            m_layers.lastLink[edge] = static_cast<int>(m_layers.links.size());
            m_layers.links.push_back(link);
        }
    }

    void joinLastTag(int edge) {
        Tag& tag = m_layers.tags.back();
        m_layers.tagOf[edge] = static_cast<int>(m_layers.tags.size()) - 1;
        tag.size = {std::max(tag.size.width, m_edges[edge].tag.width),
                    std::max(tag.size.height, m_edges[edge].tag.height)};
        Vertex& vertex = m_layers.vertices[tag.vertex];
        vertex.left = vertex.right = tag.size.width / 2 + laneMargin;
        vertex.height = tag.size.height;
    }

    const std::vector<Box>& m_boxes;
    const std::vector<Edge>& m_edges;
    const Ranking& m_ranking;
    Layers m_layers;
};

}  // namespace

Layers buildLayers(const Diagram& diagram, const Ranking& ranking) {
    return LayerBuilder(diagram, ranking).run();
}

void untangleFreePorts(Layers& layers, const Diagram& diagram) {
    const auto spread = [&](int box, std::span<const int> indices, int Link::* end, double Link::* offset) {
        std::vector<int> sorted(indices.begin(), indices.end());
        std::ranges::stable_sort(sorted, {}, [&](int link) { return layers.vertices[layers.links[link].*end].x; });
        const int count = static_cast<int>(sorted.size());
        const auto main = std::ranges::find_if(sorted, [&](int link) { return layers.links[link].isMain; });
        const int centre = main == sorted.end() ? (count - 1) / 2 : static_cast<int>(main - sorted.begin());
        for (int i = 0; i < count; ++i)
            layers.links[sorted[i]].*offset = portOffset(i, count, centre, diagram.boxes[box].size.width);
    };
    for (int box = 0; box < std::ssize(diagram.boxes); ++box) {
        if (!diagram.boxes[box].hasFreePorts) continue;
        spread(box, layers.linksAbove[box], &Link::upper, &Link::lowerOffset);
        if (rowsTaken(diagram.boxes[box]) == 1) continue;
        spread(box, layers.linksBelow[box], &Link::lower, &Link::upperOffset);
        int trunk = layers.firstTrunk[box];
        for (const int link : layers.linksBelow[box]) layers.trunks[trunk++].offset = layers.links[link].upperOffset;
    }
}

}  // namespace graphstep::placement
