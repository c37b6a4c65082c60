#include "views/canvas/legend.h"

#include <QPainter>

#include <cmath>

namespace graphstep::canvas {
namespace {

constexpr double legendGap = 14;
constexpr double legendLineHeight = 19;

}  // namespace

void Legend::paint(QPainter& painter, QPointF left, double room, const Theme& theme, const TypeFaces& faces) const {
    std::vector<std::tuple<QPointF, QString, QColor, QString>> entries;
    QPointF next;
    double width = 0;
    const auto indentOf = [&](const QString& symbol) {
        return symbol.isEmpty() ? 0 : faces.labelBold.width(symbol) + 5;
    };
    const auto entry = [&](const QString& symbol, const QColor& colour, const QString& text) {
        const double length = indentOf(symbol) + faces.label.width(text);
        if (next.x() > 0 && next.x() + length > room) next = {0, next.y() + legendLineHeight};
        entries.emplace_back(next, symbol, colour, text);
        next.rx() += length + legendGap;
        width = std::max(width, next.x());
    };
    for (const QString& layout : layouts) entry("—", theme.layoutColour(layout.toStdString()), layout);
    if (hasInserted) entry("+", theme.inserted, "inserted");
    if (hasRemoved) entry("−", theme.mutedText, "removed");
    if (hasControlEdge) entry("- -", theme.edge, "control edge");
    if (hasStub) entry("○ ↳", theme.mutedText, "ends of a far edge");
    if (hasBackEdge) entry("↺", theme.mutedText, "comes back from below");
    if (hasCut) entry("//", theme.highlight, "cut here");
    if (!overlay.isEmpty()) entry("■", theme.heatColour(1), overlay);
    if (hidesShapeArithmetic) entry({}, theme.edge, "shape arithmetic is hidden");
    if (hasUnreached) entry({}, theme.edge, "faded: not reached yet");
    if (hasUnlit) entry({}, theme.edge, "faded: off the lit path");
    if (entries.empty()) return;

    left.ry() -= next.y();
    painter.setPen(theme.border);
    painter.setBrush(theme.surface);
    painter.drawRoundedRect(QRectF(left.x() - 7.5, left.y() - 11.5, std::round(width) + 2, 23 + next.y()), 6, 6);
    left.ry() += faces.label.drop();
    for (const auto& [place, symbol, colour, text] : entries) {
        painter.setFont(faces.labelBold.font());
        painter.setPen(colour);
        painter.drawText(left + place, symbol);
        painter.setFont(faces.label.font());
        painter.setPen(theme.mutedText);
        painter.drawText(left + place + QPointF(indentOf(symbol), 0), text);
    }
}

}  // namespace graphstep::canvas
