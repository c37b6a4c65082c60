#include "views/canvas/band_index.h"

#include <numeric>

namespace graphstep::canvas {

BandIndex::BandIndex(std::vector<QRectF> rects) : m_rects(std::move(rects)) {
    double bottom = 0;
    for (const QRectF& rect : m_rects) bottom = std::max(bottom, rect.bottom());
    m_extents.resize(static_cast<std::size_t>(bottom / bandHeight) + 1);
    m_starts.assign(m_extents.size() + 1, 0);
    for (const QRectF& rect : m_rects)
        for (int band = bandAt(rect.top()), last = bandAt(rect.bottom()); band <= last; ++band) {
            ++m_starts[band + 1];
            m_extents[band] |= rect;
        }
    std::partial_sum(m_starts.begin(), m_starts.end(), m_starts.begin());
    m_members.resize(m_starts.back());
    std::vector<std::size_t> next = m_starts;
    for (int i = 0; i < std::ssize(m_rects); ++i)
        for (int band = bandAt(m_rects[i].top()), last = bandAt(m_rects[i].bottom()); band <= last; ++band)
            m_members[next[band]++] = i;
}

int BandIndex::bandAt(double y) const {
    return static_cast<int>(std::clamp(y / bandHeight, 0.0, static_cast<double>(m_extents.size() - 1)));
}

std::vector<int> BandIndex::within(const QRectF& area) const {
    std::vector<int> found;
    const int first = bandAt(area.top());
    for (int band = first, last = bandAt(area.bottom()); band <= last; ++band)
        for (std::size_t i = m_starts[band]; i < m_starts[band + 1]; ++i) {
            const QRectF& rect = m_rects[m_members[i]];
            const bool isFirstMeeting = band == first || bandAt(rect.top()) == band;
            if (isFirstMeeting && rect.intersects(area)) found.push_back(m_members[i]);
        }
    return found;
}

std::size_t BandIndex::estimateWithin(const QRectF& area) const {
    return m_starts[bandAt(area.bottom()) + 1] - m_starts[bandAt(area.top())];
}

QRectF BandIndex::extentBetween(double top, double bottom) const {
    constexpr int mostSamples = 8;
    QRectF extent;
    const int first = bandAt(top);
    const int last = bandAt(bottom);
    for (int band = first; band <= last; band += (last - first) / mostSamples + 1) extent |= m_extents[band];
    return extent;
}

}  // namespace graphstep::canvas
