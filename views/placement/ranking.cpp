#include "views/placement/ranking.h"

#include "views/placement/buckets.h"

#include <algorithm>
#include <limits>
#include <ranges>
#include <set>

namespace graphstep::placement {
namespace {

// Long edges, not boxes, are what make dot slow and a picture unreadable. These say which become stubs.
constexpr int hubConsumers = 8;
constexpr int hubReach = 150;
constexpr int busyConsumers = 4;
constexpr int busyReach = 24;
constexpr int denseDegree = 6;
constexpr int fewestDenseEdges = 3;
constexpr int longestEdge = 400;
constexpr int mostBoxesPassed = 1500;
constexpr int mostLongLanes = 24;

constexpr int smallestSegment = 50;
constexpr int largestSegment = 100;

class Ranker {
public:
    explicit Ranker(const Diagram& diagram)
        : m_boxes(diagram.boxes), m_edges(diagram.edges), m_count(static_cast<int>(m_boxes.size())),
          m_into(Buckets::by(m_count, m_edges, &Edge::to)), m_outOf(Buckets::by(m_count, m_edges, &Edge::from)),
          m_section(m_count + 1), m_firstPort(m_count + 1) {
        for (const Frame& frame : diagram.frames) m_section[frame.first] = m_section[frame.last + 1] = 1;
        std::partial_sum(m_section.begin(), m_section.end(), m_section.begin());
        for (int box = 0; box < m_count; ++box)
            m_firstPort[box + 1] = m_firstPort[box] + static_cast<int>(m_boxes[box].labels.size());
        m_result.isStub.resize(m_edges.size());
    }

    Ranking run() {
        sortBoxes(std::vector<bool>(m_count));
        measureLevels();
        sortBoxes(lateBoxes());
        stubFarEdges();
        stubCrowdedLanes();
        findMainPath();
        assignRows(cuts());
        return std::move(m_result);
    }

private:
    bool isForward(const Edge& edge) const { return m_position[edge.from] < m_position[edge.to]; }
    int portOf(const Edge& edge) const { return m_firstPort[edge.from] + edge.fromPort; }

    /// A topological order that stays close to the given one. A `late` box waits until something needs it, and a
    /// box that only ends an edge follows its source at once. Nothing moves into or out of a frame.
    void sortBoxes(const std::vector<bool>& late) {
        m_order.clear();
        m_position.assign(m_count, -1);
        std::vector<bool> seen(m_count);
        std::vector<std::pair<int, std::size_t>> stack;
        const auto append = [&](int box) {
            seen[box] = true;
            m_position[box] = static_cast<int>(m_order.size());
            m_order.push_back(box);
        };
        const auto visit = [&](int root) {
            seen[root] = true;
            stack.emplace_back(root, 0);
            while (!stack.empty()) {
                const auto [box, next] = stack.back();
                const auto isOpen = [&, box = box](int other) {
                    return !seen[other] && m_section[other] == m_section[box];
                };
                if (next < m_into[box].size()) {
                    ++stack.back().second;
                    const Edge& edge = m_edges[m_into[box][next]];
                    if (edge.closesCycle || !isOpen(edge.from)) continue;
                    seen[edge.from] = true;
                    stack.emplace_back(edge.from, 0);
                    continue;
                }
                stack.pop_back();
                append(box);
                for (const int edge : m_outOf[box]) {
                    const int end = m_edges[edge].to;
                    if (isOpen(end) && m_outOf[end].empty() && m_into[end].size() == 1) append(end);
                }
            }
        };
        for (int first = 0, end = 0; first < m_count; first = end) {
            while (end < m_count && m_section[end] == m_section[first]) ++end;
            for (const bool takeLate : {false, true})
                for (int box = first; box < end; ++box)
                    if (!seen[box] && (takeLate || !late[box])) visit(box);
        }
    }

    /// The earliest and the latest rank that each box could have in the whole graph.
    void measureLevels() {
        m_earliest.assign(m_count, 0);
        for (const int box : m_order)
            for (const int edge : m_into[box])
                if (isForward(m_edges[edge]))
                    m_earliest[box] = std::max(m_earliest[box], m_earliest[m_edges[edge].from] + 1);
        m_latest = m_earliest;
        for (const int box : std::views::reverse(m_order)) {
            int limit = std::numeric_limits<int>::max();
            for (const int edge : m_outOf[box])
                if (isForward(m_edges[edge])) limit = std::min(limit, m_latest[m_edges[edge].to] - 1);
            if (limit != std::numeric_limits<int>::max()) m_latest[box] = limit;
        }
    }

    std::vector<bool> lateBoxes() const {
        std::vector<bool> late(m_count);
        for (int box = 0; box < m_count; ++box)
            late[box] = !m_outOf[box].empty() &&
                        (m_into[box].empty() || (m_earliest[box] < busyReach && m_latest[box] > 2 * busyReach));
        return late;
    }

    void stubFarEdges() {
        const auto span = [&](const Edge& edge) { return m_latest[edge.to] - m_latest[edge.from]; };
        std::vector<int> consumers(m_firstPort.back());
        std::vector<int> reach(m_firstPort.back());
        for (const Edge& edge : m_edges) {
            consumers[portOf(edge)] += m_boxes[edge.to].minor ? 0 : 1;
            reach[portOf(edge)] = std::max(reach[portOf(edge)], span(edge));
        }
        // Where everything reads everything before it, as in DenseNet, lanes would fill the picture.
        std::vector<int> denseOutOf(m_firstPort.back());
        std::vector<int> denseInto(m_count);
        for (const Edge& edge : m_edges)
            if (consumers[portOf(edge)] >= denseDegree && m_into[edge.to].size() >= denseDegree) {
                ++denseOutOf[portOf(edge)];
                ++denseInto[edge.to];
            }
        for (std::size_t i = 0; i < m_edges.size(); ++i) {
            const Edge& edge = m_edges[i];
            const int port = portOf(edge);
            const bool isHub = consumers[port] >= hubConsumers && reach[port] >= hubReach;
            const bool isBusy = consumers[port] >= busyConsumers || m_boxes[edge.from].minor || m_boxes[edge.to].minor;
            const bool isDense = std::max(denseOutOf[port], denseInto[edge.to]) >= fewestDenseEdges;
            const int limit = isHub || isDense ? 1 : isBusy ? busyReach : longestEdge;
            m_result.isStub[i] =
                !isForward(edge) || span(edge) > limit || m_position[edge.to] - m_position[edge.from] > mostBoxesPassed;
        }
    }

    /// By output port: the position of its last consumer that is not a stub, or -1.
    std::vector<int> lastUses() const {
        std::vector<int> last(m_firstPort.back(), -1);
        for (std::size_t i = 0; i < m_edges.size(); ++i)
            if (!m_result.isStub[i])
                last[portOf(m_edges[i])] = std::max(last[portOf(m_edges[i])], m_position[m_edges[i].to]);
        return last;
    }

    /// Bounds the lanes that run past a whole segment, and so the work, however tangled the graph is.
    void stubCrowdedLanes() {
        const std::vector<int> last = lastUses();
        std::vector<bool> evicted(last.size());
        std::set<std::pair<int, int>> live;
        for (const int box : m_order) {
            while (!live.empty() && live.begin()->first <= m_position[box]) live.erase(live.begin());
            for (int port = m_firstPort[box]; port < m_firstPort[box + 1]; ++port) {
                if (last[port] - m_position[box] > largestSegment) live.emplace(last[port], port);
                if (live.size() > mostLongLanes) evicted[live.extract(std::prev(live.end())).value().second] = true;
            }
        }
        for (std::size_t i = 0; i < m_edges.size(); ++i) {
            const Edge& edge = m_edges[i];
            if (evicted[portOf(edge)] && m_position[edge.to] - m_position[edge.from] > largestSegment)
                m_result.isStub[i] = true;
        }
    }

    void findMainPath() {
        std::vector<int> length(m_count);
        m_result.principal.assign(m_count, -1);
        for (const int box : m_order) {
            int& best = m_result.principal[box];
            for (const int edge : m_into[box])
                if (!m_result.isStub[edge] && (best < 0 || length[m_edges[edge].from] > length[m_edges[best].from]))
                    best = edge;
            length[box] = (best < 0 ? 0 : length[m_edges[best].from]) + (m_boxes[box].minor ? -1 : 2);
        }
        m_result.isMain.resize(m_edges.size());
        m_onMainPath.resize(m_count);
        for (auto box = std::ranges::max_element(length) - length.begin();;) {
            m_onMainPath[box] = true;
            const int edge = m_result.principal[box];
            if (edge < 0) break;
            m_result.isMain[edge] = true;
            box = m_edges[edge].from;
        }
    }

    /// The positions at which segments begin, and then the end: at frames, and where the fewest tensors are live.
    std::vector<int> cuts() const {
        const std::vector<int> last = lastUses();
        std::vector<int> live(m_count + 1);
        for (int box = 0; box < m_count; ++box)
            for (int port = m_firstPort[box]; port < m_firstPort[box + 1]; ++port) {
                if (last[port] < 0) continue;
                ++live[m_position[box] + 1];
                --live[last[port] + 1];
            }
        std::partial_sum(live.begin(), live.end(), live.begin());

        std::vector<int> found{0};
        for (int end = 1; end <= m_count; ++end) {
            if (end < m_count && m_section[end] == m_section[end - 1]) continue;
            while (end - found.back() > largestSegment) {
                const auto from = live.begin() + found.back();
                const auto fewest = std::min_element(from + smallestSegment, from + largestSegment);
                found.push_back(static_cast<int>(fewest - live.begin()));
            }
            found.push_back(end);
        }
        return found;
    }

    /// What hangs from the main path stays close beneath it. What only feeds it sinks to just above its consumer.
    void assignRows(const std::vector<int>& cuts) {
        std::vector<int>& row = m_result.row;
        row.assign(m_count, 0);
        std::vector<int> floor(m_count);
        std::vector<bool> hangs = m_onMainPath;
        int end = 0;
        for (std::size_t segment = 0; segment + 1 < cuts.size(); ++segment) {
            const int start = end;
            m_result.segmentStarts.push_back(start);
            const std::span boxes(m_order.begin() + cuts[segment], m_order.begin() + cuts[segment + 1]);
            for (const int box : boxes) {
                row[box] = start;
                for (const int edge : m_into[box]) {
                    const int source = m_edges[edge].from;
                    if (m_result.isStub[edge]) row[box] = std::max(row[box], 1);  // Room for the tag.
                    if (!isForward(m_edges[edge])) continue;
                    row[box] = std::max(row[box], row[source] + rowsTaken(m_boxes[source]));
                    if (!m_result.isStub[edge] && hangs[source] && row[source] >= start) hangs[box] = true;
                }
                end = std::max(end, row[box] + rowsTaken(m_boxes[box]));
            }
            for (const int box : boxes) floor[box] = end;
        }
        m_result.segmentStarts.push_back(end);

        for (const int box : std::views::reverse(m_order)) {
            if (hangs[box]) continue;
            int limit = std::numeric_limits<int>::max();
            for (const int edge : m_outOf[box])
                if (isForward(m_edges[edge])) limit = std::min(limit, row[m_edges[edge].to]);
            if (limit != std::numeric_limits<int>::max())
                row[box] = std::min(limit, floor[box]) - rowsTaken(m_boxes[box]);
        }
    }

    const std::vector<Box>& m_boxes;
    const std::vector<Edge>& m_edges;
    int m_count;
    Buckets m_into;
    Buckets m_outOf;
    std::vector<int> m_section;    ///< By box, and equally by position: changes at each end of a frame.
    std::vector<int> m_firstPort;  ///< By box: where its outputs start in a numbering of all outputs.
    std::vector<int> m_order;
    std::vector<int> m_position;
    std::vector<int> m_earliest;
    std::vector<int> m_latest;
    std::vector<bool> m_onMainPath;
    Ranking m_result;
};

}  // namespace

Ranking rankBoxes(const Diagram& diagram) {
    return Ranker(diagram).run();
}

}  // namespace graphstep::placement
