#include "views/compare/error_plot.h"

#include "views/common/format.h"
#include "views/common/theme.h"

#include <QKeyEvent>
#include <QMouseEvent>
#include <QPainter>
#include <QToolTip>

#include <cmath>

namespace graphstep {

ErrorPlot::ErrorPlot(Cursor& cursor, QWidget* parent) : QWidget(parent), m_cursor(cursor) {
    setAccessibleName(tr("Error along the graph"));
    setMinimumSize(150, 64);
    setMouseTracking(true);
    setFocusPolicy(Qt::TabFocus);
    setCursor(Qt::PointingHandCursor);
    connect(&cursor, &Cursor::selectionChanged, this, [this] { update(); });
}

void ErrorPlot::setComparison(std::shared_ptr<const ShownComparison> comparison) {
    constexpr double mostPowers = 12;
    m_comparison = std::move(comparison);
    setVisible(m_comparison != nullptr);
    if (!m_comparison) return;
    double least = NAN;
    double most = NAN;
    for (const TensorDifference& tensor : tensors())
        if (const double error = errorOf(tensor); error > 0 && std::isfinite(error)) {
            least = std::fmin(least, error);
            most = std::fmax(most, error);
        }
    m_highestPower = std::isnan(most) ? 0 : std::ceil(std::log10(most));
    m_lowestPower = std::fmax(std::floor(std::log10(least)) - 1, m_highestPower - mostPowers);
    update();
}

QRectF ErrorPlot::frame() const {
    return QRectF(rect()).adjusted(44, 8, -8, -20);
}

std::size_t ErrorPlot::barCount() const {
    return std::min(tensors().size(), static_cast<std::size_t>(std::max(frame().width() / 2, 1.0)));
}

ErrorPlot::Bar ErrorPlot::bar(std::size_t index) const {
    const QRectF area = frame();
    const double across = area.width() / static_cast<double>(barCount());
    Bar result{QRectF(area.left() + static_cast<double>(index) * across, area.top(), across, area.height()),
               index * tensors().size() / barCount(), (index + 1) * tensors().size() / barCount()};
    const auto badness = [&](std::size_t at) {
        return std::pair(!tensors()[at].comparison.agrees(), errorOf(tensors()[at]));
    };
    result.worst = result.first;
    for (std::size_t at = result.first; at < result.end; ++at)
        if (badness(result.worst) < badness(at)) result.worst = at;
    return result;
}

const TensorDifference& ErrorPlot::tensorAt(QPointF point) const {
    const auto count = static_cast<double>(barCount());
    const double index = std::clamp((point.x() - frame().left()) / frame().width() * count, 0.0, count - 1);
    return tensors()[bar(static_cast<std::size_t>(index)).worst];
}

std::optional<std::size_t> ErrorPlot::selected() const {
    const Selection selection = m_cursor.subgraph().empty() ? m_cursor.selection() : Selection();
    for (std::size_t index = 0; index < tensors().size(); ++index) {
        const ValueId id = tensors()[index].value;
        if (id == selection.value || m_comparison->graph->value(id).producer == selection.node) return index;
    }
    return std::nullopt;
}

void ErrorPlot::paintEvent(QPaintEvent*) {
    if (!m_comparison) return;
    const Theme& theme = Theme::current();
    const QRectF area = frame();
    QPainter painter(this);
    painter.setFont(interfaceFont(11));
    for (const auto& [power, y] : {std::pair{m_highestPower, area.top()}, {m_lowestPower, area.bottom()}}) {
        painter.fillRect(QRectF(area.left(), y, area.width(), 1), theme.border);
        painter.setPen(theme.mutedText);
        painter.drawText(QRectF(0, y - 8, area.left() - 5, 16), Qt::AlignRight | Qt::AlignVCenter,
                         realText(std::pow(10, power)));
    }
    painter.drawText(QRectF(area.left(), area.bottom() + 2, area.width(), 18), Qt::AlignCenter,
                     tr("error along the graph"));

    const std::optional<std::size_t> chosen = selected();
    for (std::size_t index = 0; index < barCount(); ++index) {
        const Bar each = bar(index);
        if (chosen && *chosen >= each.first && *chosen < each.end)
            painter.fillRect(each.slot, blend(theme.accentFill, theme.accent, each.slot.width() < 6 ? 0.6 : 0.1));
        const TensorDifference& tensor = tensors()[each.worst];
        const double share = (std::log10(errorOf(tensor)) - m_lowestPower) / (m_highestPower - m_lowestPower);
        const double height = std::fmax(std::fmin(share, 1) * area.height(), 2);
        const double margin = each.slot.width() < 4 ? 0 : each.slot.width() / 6;
        painter.fillRect(each.slot.adjusted(margin, area.height() - height, -margin, 0),
                         tensor.comparison.agrees() ? theme.success : theme.problem);
    }
}

void ErrorPlot::mousePressEvent(QMouseEvent* event) {
    if (m_comparison) m_cursor.reveal({}, {.value = tensorAt(event->position()).value});
}

void ErrorPlot::mouseMoveEvent(QMouseEvent* event) {
    if (!m_comparison) return;
    const TensorDifference& tensor = tensorAt(event->position());
    const QString name = shortened(m_comparison->graph->value(tensor.value).name);
    const QString error =
        tensor.comparison.difference ? realText(errorOf(tensor), 3) : shortened(tensor.comparison.problem);
    QToolTip::showText(event->globalPosition().toPoint(), plainMarkup(name + ": " + error), this);
}

void ErrorPlot::keyPressEvent(QKeyEvent* event) {
    const bool forward = event->key() == Qt::Key_Right;
    if (!m_comparison || (!forward && event->key() != Qt::Key_Left)) return QWidget::keyPressEvent(event);
    std::size_t next = 0;
    if (const auto now = selected()) next = forward ? *now + 1 : std::max<std::size_t>(*now, 1) - 1;
    if (next < tensors().size()) m_cursor.reveal({}, {.value = tensors()[next].value});
    setFocus();
}

}  // namespace graphstep
