#include "views/placement/straightening.h"

#include "views/placement/swings.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <ranges>
#include <utility>

namespace graphstep::placement {
namespace {

constexpr int mostRelaxingSweeps = 12;
/// A line that dot bent further than this stays bent: otherwise one wide row would push it out along its whole length.
constexpr double widestCorrection = 420;

/// Joins vertices into columns that share one x and never cross, and then moves whole columns.
class Straightener {
public:
    explicit Straightener(Layers& layers)
        : m_layers(layers), m_vertices(layers.vertices), m_links(layers.links), m_place(m_vertices.size()),
          m_column(m_vertices.size(), -1) {}
    void run() {
        centreOnMainPath();
        pullInSwingingEdges(m_layers);
        for (const std::vector<int>& row : m_layers.rows)
            for (int i = 0; i < std::ssize(row); ++i) m_place[row[i]] = i;
        formColumns();
        sortColumns();
        separate();
        for (int sweep = 0; sweep < mostRelaxingSweeps; ++sweep) {
            bool moved = false;
            for (const int column : m_leftToRight) moved |= relax(column);
            for (const int column : std::views::reverse(m_leftToRight)) moved |= relax(column);
            if (!moved) break;
        }
        for (std::size_t id = 0; id < m_vertices.size(); ++id) m_vertices[id].x = m_x[m_column[id]];
    }

private:
    /// A vertex's neighbour in its row, to the left (-1) or right (1), or -1.
    int beside(int id, int side) const {
        const std::vector<int>& row = m_layers.rows[m_vertices[id].row];
        const int place = m_place[id] + side;
        return place >= 0 && place < std::ssize(row) ? row[place] : -1;
    }

    void centreOnMainPath() {
        std::vector<int> mainVertex(m_layers.rows.size(), -1);
        for (int id = 0; id < std::ssize(m_vertices); ++id)
            if (m_vertices[id].isMain) mainVertex[m_vertices[id].row] = id;
        const auto first = std::ranges::find_if(mainVertex, [](int id) { return id >= 0; });
        m_mainVertex = first == mainVertex.end() ? 0 : *first;
        double centre = m_vertices[m_mainVertex].x;
        for (std::size_t row = 0; row < mainVertex.size(); ++row) {
            if (mainVertex[row] >= 0) centre = m_vertices[mainVertex[row]].x;
            for (const int id : m_layers.rows[row]) m_vertices[id].x -= centre;
        }
    }

    /// How much a link deserves to be vertical; 0 if it cannot be.
    int claim(const Link& link) const {
        if (link.isMain) return 4;
        if (link.upperOffset != 0 || link.lowerOffset != 0) return 0;
        if (std::abs(m_vertices[link.upper].x - m_vertices[link.lower].x) > widestCorrection) return 0;
        if (m_vertices[link.upper].isLane && m_vertices[link.lower].isLane) return 3;
        return m_layers.linksBelow[link.upper].size() == 1 ? 2 : 1;
    }

    void formColumns() {
        std::vector<int> candidates;
        std::map<int, int> vertical;  // From a place in the row above to a place in this row.
        int columns = 0;
        for (const std::vector<int>& row : m_layers.rows) {
            candidates.clear();
            vertical.clear();
            for (const int id : row)
                for (const int link : m_layers.linksAbove[id])
                    if (claim(m_links[link]) > 0) candidates.push_back(link);
            std::ranges::sort(candidates, {}, [&](int index) {
                const Link& link = m_links[index];
                return std::tuple(-claim(link), std::abs(m_vertices[link.upper].x - m_vertices[link.lower].x), index);
            });
            for (const int index : candidates) {
                const Link& link = m_links[index];
                const int upper = m_place[link.upper];
                const int lower = m_place[link.lower];
                const auto next = vertical.lower_bound(upper);
                if (next != vertical.end() && (next->first == upper || next->second <= lower)) continue;
                if (next != vertical.begin() && std::prev(next)->second >= lower) continue;
                vertical.emplace_hint(next, upper, lower);
                m_column[link.lower] = m_column[link.upper];
            }
            for (const int id : row)
                if (m_column[id] < 0) m_column[id] = columns++;
        }
        m_members = Buckets(columns, m_column);
        m_x.resize(columns);
        for (int column = 0; column < columns; ++column) {
            for (const int id : m_members[column]) m_x[column] += m_vertices[id].x;
            m_x[column] = std::round(m_x[column] / static_cast<double>(m_members[column].size()));
        }
    }

    /// Columns do not cross, so "is to the left of" has no cycle.
    void sortColumns() {
        std::vector<int> waiting(m_x.size());
        for (std::size_t id = 0; id < m_vertices.size(); ++id) waiting[m_column[id]] += m_place[id] > 0 ? 1 : 0;
        for (int column = 0; column < std::ssize(m_x); ++column)
            if (waiting[column] == 0) m_leftToRight.push_back(column);
        for (std::size_t done = 0; done < m_leftToRight.size(); ++done)
            for (const int id : m_members[m_leftToRight[done]])
                if (const int next = beside(id, 1); next >= 0 && --waiting[m_column[next]] == 0)
                    m_leftToRight.push_back(m_column[next]);
    }

    /// How far a column can go to the left (-1) or right (1) before it touches another.
    double limit(int column, int side) const {
        double nearest = std::numeric_limits<double>::infinity();
        for (const int id : m_members[column]) {
            const int other = beside(id, side);
            if (other < 0) continue;
            const double room = side > 0 ? m_vertices[id].right + m_vertices[other].left
                                         : m_vertices[id].left + m_vertices[other].right;
            nearest = std::min(nearest, side * m_x[m_column[other]] - std::ceil(room));
        }
        return side * nearest;
    }

    /// Pushes overlapping columns away from the main path.
    void separate() {
        const int main = m_column[m_mainVertex];
        std::vector<bool> isRightOfMain(m_x.size());
        for (const int column : m_leftToRight) {
            if (column != main && !isRightOfMain[column]) continue;
            for (const int id : m_members[column]) {
                const int next = beside(id, 1);
                if (next < 0) continue;
                isRightOfMain[m_column[next]] = true;
                double& x = m_x[m_column[next]];
                x = std::max(x, m_x[column] + std::ceil(m_vertices[id].right + m_vertices[next].left));
            }
        }
        for (const int column : std::views::reverse(m_leftToRight))
            m_x[column] = std::min(m_x[column], limit(column, 1));
    }

    /// Moves a column towards the median of what it is linked to, and says whether it moved.
    bool relax(int column) {
        if (column == m_column[m_mainVertex]) return false;
        m_pulls.clear();
        for (const int id : m_members[column]) {
            for (const int index : m_layers.linksAbove[id])
                if (const Link& link = m_links[index]; m_column[link.upper] != column)
                    m_pulls.push_back(m_x[m_column[link.upper]] + link.upperOffset - link.lowerOffset);
            for (const int index : m_layers.linksBelow[id])
                if (const Link& link = m_links[index]; m_column[link.lower] != column)
                    m_pulls.push_back(m_x[m_column[link.lower]] + link.lowerOffset - link.upperOffset);
        }
        const double centre = m_x[m_column[m_mainVertex]];
        if (m_pulls.empty()) m_pulls.push_back(centre);
        std::ranges::sort(m_pulls);
        // Anywhere between the two middle pulls is equally short, so take the place nearest the main path.
        const double wanted = std::clamp(centre, m_pulls[(m_pulls.size() - 1) / 2], m_pulls[m_pulls.size() / 2]);
        const double x = std::min(std::max(std::round(wanted), limit(column, -1)), limit(column, 1));
        return std::exchange(m_x[column], x) != x;
    }

    Layers& m_layers;
    std::vector<Vertex>& m_vertices;
    const std::vector<Link>& m_links;
    std::vector<int> m_place;   ///< By vertex: its index in its row.
    std::vector<int> m_column;  ///< By vertex.
    Buckets m_members;          ///< By column.
    std::vector<double> m_x;    ///< By column.
    std::vector<int> m_leftToRight;
    std::vector<double> m_pulls;
    int m_mainVertex = 0;
};

}  // namespace

void straighten(Layers& layers) {
    Straightener(layers).run();
}

}  // namespace graphstep::placement
