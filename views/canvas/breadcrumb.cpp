#include "views/canvas/breadcrumb.h"

#include "views/common/theme.h"

#include <QPainter>

namespace graphstep::canvas {
namespace {

constexpr QPointF crumbOrigin(20, 10);
constexpr double crumbHeight = 24;
constexpr double crumbGap = 18;

}  // namespace

void Breadcrumb::setCrumbs(std::vector<Crumb> crumbs, double room, const TypeFaces& faces) {
    m_crumbs = std::move(crumbs);
    double width = 0;
    for (Crumb& crumb : m_crumbs) {
        crumb.text = faces.label.fitted(crumb.text, 220, Qt::ElideMiddle);
        width += faces.label.width(crumb.text) + crumbGap;
    }
    // The innermost levels matter most.
    for (std::size_t i = 1; i + 1 < m_crumbs.size() && width > room; ++i)
        width += faces.label.width("…") - faces.label.width(std::exchange(m_crumbs[i].text, "…"));
    m_rects.clear();
    for (const Crumb& crumb : m_crumbs)
        m_rects.emplace_back(m_rects.empty() ? crumbOrigin : m_rects.back().topRight() + QPointF(crumbGap, 0),
                             QSizeF(faces.label.width(crumb.text), crumbHeight));
}

std::function<void()> Breadcrumb::linkAt(QPointF point) const {
    for (std::size_t i = 0; i < m_rects.size(); ++i)
        if (m_rects[i].adjusted(-4, 0, 4, 0).contains(point)) return m_crumbs[i].follow;
    return {};
}

void Breadcrumb::paint(QPainter& painter, QPointF pointer, const Theme& theme, const TypeFaces& faces) const {
    if (m_crumbs.empty()) return;
    painter.setPen(theme.border);
    painter.setBrush(theme.surface);
    painter.drawRoundedRect((m_rects.front() | m_rects.back()).adjusted(-9.5, 0.5, 9.5, -0.5), 6, 6);
    painter.setFont(faces.label.font());
    for (std::size_t i = 0; i < m_crumbs.size(); ++i) {
        const QPointF start(m_rects[i].left(), m_rects[i].center().y() + faces.label.drop());
        painter.setPen(theme.mutedText);
        if (i > 0) painter.drawText(start - QPointF(crumbGap / 2 + 2, 0), "›");
        if (i + 1 == m_crumbs.size()) painter.setPen(theme.text);
        if (m_crumbs[i].follow && (m_rects[i].contains(pointer) || i + 1 == m_crumbs.size()))
            painter.setPen(theme.accent);
        painter.drawText(start, m_crumbs[i].text);
    }
}

}  // namespace graphstep::canvas
