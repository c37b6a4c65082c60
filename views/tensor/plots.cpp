#include "views/tensor/plots.h"

#include "views/common/format.h"
#include "views/common/theme.h"

#include <QMouseEvent>
#include <QPainter>
#include <QToolTip>

#include <cmath>

namespace graphstep {
namespace {

constexpr int tileGap = 4;
constexpr int mostTileColumns = 6;
constexpr int tileRows = 3;

QRectF allCells(const Planes& planes) {
    return {0, 0, double(planes.columns()), double(planes.rows())};
}

/// Height over width, limited so that a long thin plane is still seen.
double shownAspect(const Planes& planes, double tallest) {
    return std::clamp(double(planes.rows()) / double(std::max<std::int64_t>(planes.columns(), 1)), 0.2, tallest);
}

}  // namespace

ChannelGrid::ChannelGrid(bool large, std::function<void(std::int64_t)> chosen, QWidget* parent)
    : QWidget(parent), m_isLarge(large), m_chosen(std::move(chosen)) {
    setAccessibleName(tr("Channel heat maps"));
    setCursor(Qt::PointingHandCursor);
}

void ChannelGrid::setPlanes(const Planes& planes, const ColourScale& scale, std::int64_t plane) {
    m_planes = planes;
    m_scale = scale;
    m_plane = plane;
    updateGeometry();
    update();
}

int ChannelGrid::tileColumns() const {
    if (m_isLarge) return static_cast<int>(std::clamp(std::ceil(std::sqrt(2.0 * double(m_planes.count()))), 1.0, 12.0));
    return m_planes.count() <= 4 || m_planes.count() == 8 ? 4 : mostTileColumns;
}

std::int64_t ChannelGrid::pageSize() const {
    return std::clamp<std::int64_t>(m_planes.count(), 1, tileColumns() * (m_isLarge ? 2 * tileRows : tileRows));
}

QRect ChannelGrid::tileRect(std::int64_t tile, int width) const {
    int across = (width + tileGap) / tileColumns();
    if (const auto rows = (pageSize() + tileColumns() - 1) / tileColumns(); m_isLarge)
        across = std::min(across,
                          static_cast<int>((double(height()) / double(rows) - tileGap) / shownAspect(m_planes, 1.5)) +
                              tileGap);
    const int down = static_cast<int>((across - tileGap) * shownAspect(m_planes, 1.5)) + tileGap;
    return {int(tile % tileColumns()) * across, int(tile / tileColumns()) * down, across - tileGap, down - tileGap};
}

int ChannelGrid::heightForWidth(int width) const {
    return tileRect(pageSize() - 1, width).bottom() + 1;
}

std::optional<std::int64_t> ChannelGrid::planeAt(QPoint point) const {
    for (std::int64_t tile = 0; tile < pageSize() && firstShown() + tile < m_planes.count(); ++tile)
        if (tileRect(tile, width()).contains(point)) return firstShown() + tile;
    return std::nullopt;
}

void ChannelGrid::paintEvent(QPaintEvent*) {
    QPainter painter(this);
    for (std::int64_t tile = 0; tile < pageSize() && firstShown() + tile < m_planes.count(); ++tile) {
        const QRect box = tileRect(tile, width());
        const QRectF cells = allCells(m_planes);
        const QSize samples = cells.size().boundedTo(box.size() * devicePixelRatioF()).toSize();
        painter.drawImage(box, m_scale.render(m_planes, firstShown() + tile, cells, samples));
    }
}

void ChannelGrid::mousePressEvent(QMouseEvent* event) {
    if (const auto plane = planeAt(event->pos())) m_chosen(*plane);
}

bool ChannelGrid::event(QEvent* event) {
    if (event->type() != QEvent::ToolTip) return QWidget::event(event);
    const auto* help = static_cast<QHelpEvent*>(event);
    QStringList parts;
    if (const auto plane = planeAt(help->pos()))
        for (const int axis : m_planes.otherAxes())
            parts
                << QString("%1 = %2").arg(m_planes.axisName(axis)).arg(m_planes.indexOf(m_planes.offset(*plane))[axis]);
    QToolTip::showText(help->globalPos(), parts.join(", "), this);
    return true;
}

HeatMap::HeatMap(bool large, QWidget* parent) : QWidget(parent), m_isLarge(large) {
    setAccessibleName(tr("Heat map"));
    setMouseTracking(true);
}

void HeatMap::setPlanes(const Planes& planes, const ColourScale& scale, std::int64_t plane, bool asImage) {
    if (m_cells.isEmpty() || allCells(planes) != allCells(m_planes)) m_cells = allCells(planes);
    m_planes = planes;
    m_scale = scale;
    m_plane = plane;
    m_asImage = asImage;
    if (!m_isLarge) setFixedHeight(static_cast<int>(std::min(230.0, 300 * shownAspect(planes, 5))));
    update();
}

QRectF HeatMap::frame() const {
    const double across = std::min<double>(width(), height() / shownAspect(m_planes, 5));
    return {0, 0, across, m_isLarge ? across * shownAspect(m_planes, 5) : double(height())};
}

QPointF HeatMap::cellAt(QPointF point) const {
    return m_cells.topLeft() +
           QPointF(point.x() / frame().width() * m_cells.width(), point.y() / frame().height() * m_cells.height());
}

void HeatMap::setCells(QRectF cells) {
    const QRectF all = allCells(m_planes);
    cells.moveTo(std::clamp(cells.left(), 0.0, all.width() - cells.width()),
                 std::clamp(cells.top(), 0.0, all.height() - cells.height()));
    m_cells = cells;
    update();
}

void HeatMap::paintEvent(QPaintEvent*) {
    if (m_planes.count() == 0) return;
    QPainter painter(this);
    painter.setClipRect(frame());
    painter.drawImage(frame(), m_scale.render(m_planes, m_plane, m_cells, frame().size().toSize(), m_asImage));
    if (!m_asImage) paintNumbers(painter);
}

void HeatMap::paintNumbers(QPainter& painter) const {
    const QSizeF cell(frame().width() / m_cells.width(), frame().height() / m_cells.height());
    if (cell.width() < 30 || cell.height() < 14) return;
    const int digits = cell.width() < 44 ? 2 : cell.width() < 64 ? 3 : 5;
    painter.setFont(interfaceFont(cell.width() < 44 ? 9 : 11));
    for (auto row = std::int64_t(m_cells.top()); row < m_cells.bottom() && row < m_planes.rows(); ++row)
        for (auto column = std::int64_t(m_cells.left()); column < m_cells.right() && column < m_planes.columns();
             ++column) {
            const std::int64_t offset = m_planes.offset(m_plane, row, column);
            const QPointF corner((column - m_cells.left()) * cell.width(), (row - m_cells.top()) * cell.height());
            painter.setPen(qGray(m_scale.colour(m_planes.number(offset))) > 135 ? Qt::black : Qt::white);
            painter.drawText(QRectF(corner, cell), Qt::AlignCenter, m_planes.text(offset, digits));
        }
}

void HeatMap::wheelEvent(QWheelEvent* event) {
    const QRectF all = allCells(m_planes);
    const double longest = std::max(all.width(), all.height());
    const double shown = std::max(m_cells.width(), m_cells.height()) * std::pow(0.998, event->angleDelta().y());
    const double span = std::clamp(shown, std::min(3.0, longest), longest);
    const QSizeF size = all.size().boundedTo({span, span});
    const QPointF point = event->position();
    const QPointF before(point.x() / frame().width() * size.width(), point.y() / frame().height() * size.height());
    setCells({cellAt(point) - before, size});
}

void HeatMap::mousePressEvent(QMouseEvent* event) {
    m_grabbed = cellAt(event->position());
}

void HeatMap::mouseMoveEvent(QMouseEvent* event) {
    const QPointF cell = cellAt(event->position());
    if (event->buttons() != Qt::NoButton) return setCells(m_cells.translated(m_grabbed - cell));
    if (cell.x() < 0 || cell.y() < 0 || cell.x() >= m_cells.right() || cell.y() >= m_cells.bottom()) return;
    const std::int64_t offset = m_planes.offset(m_plane, std::min(std::int64_t(cell.y()), m_planes.rows() - 1),
                                                std::min(std::int64_t(cell.x()), m_planes.columns() - 1));
    QToolTip::showText(event->globalPosition().toPoint(), m_planes.indexText(offset) + " = " + m_planes.text(offset),
                       this);
}

void HeatMap::mouseDoubleClickEvent(QMouseEvent*) {
    setCells(allCells(m_planes));
}

Histogram::Histogram(QWidget* parent) : QWidget(parent) {
    setAccessibleName(tr("Histogram"));
    setFixedHeight(66);
    setMouseTracking(true);
}

void Histogram::setSummary(const TensorSummary& summary) {
    m_bins = summary.histogram;
    m_statistics = summary.statistics;
    setVisible(!m_bins.empty());
    update();
}

void Histogram::paintEvent(QPaintEvent*) {
    if (m_bins.empty()) return;
    const Theme& theme = Theme::current();
    const double base = height() - 20;
    const double across = double(width()) / m_bins.size();
    // Heights go by the square root, or the zeros after a Relu would flatten every other bar.
    const double tallest = std::sqrt(double(std::max<std::int64_t>(std::ranges::max(m_bins), 1)));
    QPainter painter(this);
    for (std::size_t bin = 0; bin < m_bins.size(); ++bin) {
        const double bar = m_bins[bin] == 0 ? 0 : std::max(1.0, base * std::sqrt(double(m_bins[bin])) / tallest);
        painter.fillRect(QRectF(bin * across, base - bar, across - 1, bar), blend(theme.accent, theme.edge, 0.55));
        painter.fillRect(QRectF(bin * across, base + 1, across + 1, 4),
                         QColor(ColourScale::colourAt((bin + 0.5) / m_bins.size())));
    }
    painter.setFont(interfaceFont(11));
    painter.setPen(theme.mutedText);
    painter.drawText(rect(), Qt::AlignLeft | Qt::AlignBottom, realText(m_statistics.min));
    painter.drawText(rect(), Qt::AlignRight | Qt::AlignBottom, realText(m_statistics.max));
}

void Histogram::mouseMoveEvent(QMouseEvent* event) {
    const auto bins = static_cast<int>(m_bins.size());
    const int bin = std::clamp(event->pos().x() * bins / std::max(width(), 1), 0, bins - 1);
    const auto edge = [&](int at) {
        return realText(std::lerp(m_statistics.min, m_statistics.max, double(at) / bins));
    };
    QToolTip::showText(event->globalPosition().toPoint(),
                       tr("%1 from %2 to %3").arg(quantity(m_bins[bin], "element"), edge(bin), edge(bin + 1)), this);
}

}  // namespace graphstep
