#include "views/canvas/legend.h"

#include <QPainter>

namespace graphstep::canvas {
namespace {

constexpr double legendGap = 14;
constexpr double legendLineHeight = 19;

QString wordsFor(Highlight::Kind kind) {
    switch (kind) {
    case Highlight::Kind::Path: return "path";
    case Highlight::Kind::Conflict: return "sources of the conflict";
    case Highlight::Kind::Match: return "search hit";
    case Highlight::Kind::Cut: return "kept by the cut";
    case Highlight::Kind::Change: return "differs in the other model";
    }
    return {};
}

}  // namespace

std::vector<Legend::Entry> Legend::entries(const Theme& theme) const {
    std::vector<Entry> all;
    const auto add = [&](bool applies, const QString& symbol, const QColor& colour, const QString& text) {
        if (applies) all.push_back({symbol, colour, text});
    };
    if (lit) add(true, markOf(*lit, theme).symbol, markOf(*lit, theme).colour, wordsFor(*lit));
    add(hasNan, "NaN", theme.problem, "holds NaN");
    add(hasInfinity, "∞", theme.inserted, "holds infinity");
    add(!overlay.isEmpty(), "■", theme.heatColour(1), overlay);
    for (const QString& layout : layouts) add(true, "—", theme.layoutColour(layout.toStdString()), layout);
    add(hasInserted, "+", theme.inserted, "inserted");
    add(hasRemoved, "−", theme.mutedText, "removed");
    add(hasCut, "//", markOf(Highlight::Kind::Cut, theme).colour, "cut here");
    add(hasControlEdge, "- -", theme.edge, "control edge");
    add(hasStub, "○ ↳", theme.mutedText, "ends of a long edge");
    add(hasBackEdge, "↺", theme.mutedText, "back edge of a loop");
    add(hidesShapeArithmetic, {}, theme.edge, "shape arithmetic is hidden");
    add(hasUnreached, {}, theme.edge, "faded: not reached yet");
    return all;
}

void Legend::paint(QPainter& painter, QPointF left, double room, const Theme& theme, const TypeFaces& faces,
                   bool wraps) const {
    const auto indentOf = [&](const Entry& entry) {
        return entry.symbol.isEmpty() ? 0 : faces.labelBold.width(entry.symbol) + 5;
    };
    std::vector<std::pair<QPointF, Entry>> placed;
    QPointF next;
    for (const Entry& entry : entries(theme)) {
        const double length = indentOf(entry) + faces.label.width(entry.text);
        if (next.x() > 0 && next.x() + length > room) {
            if (!wraps) break;
            next = {0, next.y() + legendLineHeight};
        }
        placed.emplace_back(next, entry);
        next.rx() += length + legendGap;
    }
    left.ry() += faces.label.drop() - next.y();
    for (const auto& [place, entry] : placed) {
        painter.setFont(faces.labelBold.font());
        painter.setPen(entry.colour);
        painter.drawText(left + place, entry.symbol);
        painter.setFont(faces.label.font());
        painter.setPen(theme.mutedText);
        painter.drawText(left + place + QPointF(indentOf(entry), 0), entry.text);
    }
}

}  // namespace graphstep::canvas
