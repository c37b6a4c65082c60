#include "views/placement/ordering.h"

#include "core/ir/error.h"
#include "views/placement/dot_process.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <unordered_map>
#include <utility>

namespace graphstep::placement {
namespace {

constexpr int fewestVerticesWorthACall = 60;
constexpr int mostVerticesForDot = 1500;
constexpr int failuresInARowBeforeGivingUp = 4;
constexpr int widthStep = 16;  ///< Widths are rounded, so that layers that differ in a digit ask the same question.
constexpr double widestVertex = 4000;

/// The rows from `first` up to `end`.
struct RowRange {
    int first = 0;
    int end = 0;
};

/// Segments are taken from the bottom up and shown to dot upside down. Each then begins with the finished top row of
/// the one beneath, whose order dot must keep, and a box's inputs are links that leave it, whose order dot can keep.
class RowOrderer {
public:
    RowOrderer(Layers& layers, const Progress& progress, const Options& options)
        : m_layers(layers), m_progress(progress), m_dot(options), m_number(layers.vertices.size()) {}

    OrderingReport run(const std::vector<int>& segmentStarts) {
        std::vector<RowRange> pending;
        for (std::size_t i = 0; i + 1 < segmentStarts.size(); ++i) {
            const RowRange next{segmentStarts[i], segmentStarts[i + 1]};
            if (!pending.empty() && verticesIn({pending.back().first, next.end}) <= fewestVerticesWorthACall)
                pending.back().end = next.end;
            else
                pending.push_back(next);
        }
        while (!pending.empty()) {
            const RowRange range = pending.back();
            pending.pop_back();
            m_progress.advance(m_layers.rows.size() - range.end, m_layers.rows.size());
            const bool isChain = verticesIn(range) == range.end - range.first;
            const bool isLarge = verticesIn(withSeam(range)) > mostVerticesForDot;
            if (!isChain && !isLarge && tryDot(range)) continue;
            if (isChain || hasGivenUp() || range.end - range.first == 1) {
                orderByConsumers(range);
                if (!isChain && !isLarge) m_report.fallbackReason = m_lastFailure;
            } else {
                const int middle = (range.first + range.end) / 2;
                pending.push_back({range.first, middle});
                pending.push_back({middle, range.end});
            }
        }
        return m_report;
    }

private:
    bool hasGivenUp() const { return m_failuresInARow >= failuresInARowBeforeGivingUp || m_dot.isOutOfTime(); }
    bool hasSeam(RowRange range) const { return range.end < std::ssize(m_layers.rows); }
    RowRange withSeam(RowRange range) const { return {range.first, range.end + (hasSeam(range) ? 1 : 0)}; }

    int verticesIn(RowRange range) const {
        std::size_t count = 0;
        for (int row = range.first; row < range.end; ++row) count += m_layers.rows[row].size();
        return static_cast<int>(count);
    }

    int widthOf(int id) const {
        const Vertex& vertex = m_layers.vertices[id];
        return static_cast<int>(std::ceil(std::min(vertex.left + vertex.right, widestVertex) / widthStep)) * widthStep;
    }

    bool tryDot(RowRange range) {
        // Vertex 0 of the question is a root that holds the rest in their rows.
        std::vector<int> vertices;
        for (int row = withSeam(range).end - 1; row >= range.first; --row)
            for (const int vertex : m_layers.rows[row]) {
                if (row == range.end && m_layers.linksAbove[vertex].empty()) continue;
                vertices.push_back(vertex);
                m_number[vertex] = static_cast<int>(vertices.size());
            }
        std::string request = question(range, vertices);
        auto known = m_answers.find(request);
        if (known == m_answers.end()) {
            if (hasGivenUp()) return false;
            try {
                ++m_report.graphvizCalls;
                std::vector<int> answer = m_dot.ask(request, m_progress);
                checkAnswer(vertices, answer);
                known = m_answers.emplace(std::move(request), std::move(answer)).first;
                m_failuresInARow = 0;
            } catch (const Error& error) {
                m_lastFailure = error.what();
                ++m_failuresInARow;
                return false;
            }
        }
        adopt(range, vertices, known->second);
        return true;
    }

    std::string question(RowRange range, const std::vector<int>& vertices) const {
        std::string boxes = "1 1 0 ";
        std::string links;
        int linkCount = 0;
        std::vector<int> component(vertices.size() + 1);
        std::iota(component.begin(), component.end(), 0);
        const auto find = [&](int number) {
            while (component[number] != number) number = component[number] = component[component[number]];
            return number;
        };
        const auto join = [&](int tail, int head, int weight, int length) {
            fmt::format_to(std::back_inserter(links), "{} {} {} {} ", tail, head, weight, length);
            ++linkCount;
            component[find(tail)] = find(head);
        };

        std::vector<int> lastTail(vertices.size() + 1);
        for (const int id : vertices) {
            const Vertex& vertex = m_layers.vertices[id];
            if (vertex.row == range.end) join(0, m_number[id], 1, 1);
            int inputs = 0;
            for (const int index : vertex.row > range.first ? m_layers.linksAbove[id] : std::span<const int>()) {
                const Link& link = m_layers.links[index];
                const int head = m_number[link.upper];
                if (std::exchange(lastTail[head], m_number[id]) == m_number[id]) continue;
                const bool joinsLanes = vertex.isLane && m_layers.vertices[link.upper].isLane;
                join(m_number[id], head, link.isMain ? 16 : joinsLanes ? 4 : 1, 1);
                ++inputs;
            }
            fmt::format_to(std::back_inserter(boxes), "{} {:d} {:d} ", widthOf(id), inputs > 1 && !vertex.hasFreePorts,
                           vertex.isMain);
        }
        for (const int id : vertices)
            if (find(m_number[id]) != find(0))
                join(0, m_number[id], 1, withSeam(range).end - m_layers.vertices[id].row);
        return fmt::format("{} {} {}{}\n", vertices.size() + 1, linkCount, boxes, links);
    }

    static int xOf(const std::vector<int>& answer, int number) { return answer[2 * number]; }
    static int yOf(const std::vector<int>& answer, int number) { return answer[2 * number + 1]; }

    /// Graphviz reports success after most of its errors, and leaves its coordinates at zero or worse.
    void checkAnswer(const std::vector<int>& vertices, const std::vector<int>& answer) const {
        // Far more than all the vertices take side by side.
        std::int64_t widest = 1000;
        for (const int id : vertices) widest += 4 * widthOf(id);
        bool isSound = answer.size() == 2 * (vertices.size() + 1);
        for (int number = 1; isSound && number <= std::ssize(vertices); ++number)
            isSound = std::abs(std::int64_t{xOf(answer, number)} - xOf(answer, 1)) <= widest;
        for (int i = 1; isSound && i < std::ssize(vertices); ++i) {
            const bool sharesRow = m_layers.vertices[vertices[i]].row == m_layers.vertices[vertices[i - 1]].row;
            isSound = sharesRow ? yOf(answer, i + 1) == yOf(answer, i) && xOf(answer, i + 1) != xOf(answer, i)
                                : yOf(answer, i + 1) < yOf(answer, i);
        }
        if (!isSound) throw Error("Graphviz answered with impossible coordinates");
    }

    void adopt(RowRange range, const std::vector<int>& vertices, const std::vector<int>& answer) {
        const auto proposed = [&](int id) {
            const Vertex& vertex = m_layers.vertices[id];
            return xOf(answer, m_number[id]) + (vertex.left - vertex.right) / 2;
        };
        double shift = 0;
        int seamSize = 0;
        for (const int id : vertices)
            if (m_layers.vertices[id].row == range.end)
                shift += (m_layers.vertices[id].x - proposed(id) - shift) / ++seamSize;
        for (int row = range.first; row < range.end; ++row) {
            std::ranges::stable_sort(m_layers.rows[row], {}, [&](int id) { return xOf(answer, m_number[id]); });
            for (const int id : m_layers.rows[row]) m_layers.vertices[id].x = proposed(id) + shift;
        }
    }

    /// Without dot: each vertex goes above the mean of the ports that it feeds.
    void orderByConsumers(RowRange range) {
        std::vector<Vertex>& vertices = m_layers.vertices;
        for (int row = range.end - 1; row >= range.first; --row) {
            std::vector<int>& ids = m_layers.rows[row];
            for (const int id : ids) {
                double mean = 0;
                int count = 0;
                for (const int index : m_layers.linksBelow[id]) {
                    const Link& link = m_layers.links[index];
                    mean += (vertices[link.lower].x + link.lowerOffset - mean) / ++count;
                }
                vertices[id].x = mean;
            }
            if (ids.size() < 2) continue;
            std::ranges::stable_sort(ids, {}, [&](int id) { return vertices[id].x; });
            for (std::size_t i = 1; i < ids.size(); ++i) {
                const Vertex& before = vertices[ids[i - 1]];
                vertices[ids[i]].x = std::max(vertices[ids[i]].x, before.x + before.right + vertices[ids[i]].left);
            }
        }
    }

    Layers& m_layers;
    const Progress& m_progress;
    DotProcess m_dot;
    std::vector<int> m_number;  ///< By vertex: its number in the current question.
    std::unordered_map<std::string, std::vector<int>> m_answers;
    int m_failuresInARow = 0;
    std::string m_lastFailure = "Graphviz was too slow";  ///< Unless it failed, only time makes us give up.
    OrderingReport m_report;
};

}  // namespace

OrderingReport orderRows(Layers& layers, const std::vector<int>& segmentStarts, const Progress& progress,
                         const Options& options) {
    return RowOrderer(layers, progress, options).run(segmentStarts);
}

}  // namespace graphstep::placement
