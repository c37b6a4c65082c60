#include "views/canvas/edge_painter.h"

#include "views/canvas/captions.h"
#include "views/canvas/route_path.h"

namespace graphstep::canvas {
namespace {

constexpr double arrowLength = 7;
constexpr double arrowHalfWidth = 4;
constexpr int mostRevealedStubs = 24;

QPointF toQPoint(const placement::Point& point) {
    return {point.x, point.y};
}

/// The same for paths that cover the same pixels.
std::size_t pixelHash(const QPainterPath& path, double zoom) {
    std::size_t hash = 0;
    for (int i = 0; i < path.elementCount(); ++i)
        hash = qHashMulti(hash, std::llround(path.elementAt(i).x * zoom), std::llround(path.elementAt(i).y * zoom));
    return hash;
}

}  // namespace

EdgePainter::Stroke EdgePainter::strokeFor(int port, ValueId value, int source, int target) {
    Stroke stroke{.colour = m_theme.edge, .isBundle = m_scene.ports[port].isBundle() && !m_scene.ports[port].isControl};
    if (value && m_look.layoutOf(value).defined() && !m_look.showsDeclared) {
        const std::string layout = m_look.layoutOf(value).text();
        stroke.colour = m_theme.layoutColour(layout);
        m_legend.layouts.insert(oneLine(layout));
    }
    const bool isLit = stroke.isBundle ? !m_look.litBoxes.empty() && m_look.litBoxes[source] : m_look.isLit(value);
    if (value && value == m_look.selectedValue) {
        stroke.emphasis = Emphasis::Selected;
        stroke.colour = m_theme.accent;
    } else if (value && value == m_hoveredValue) {
        stroke.emphasis = Emphasis::Hovered;
    } else if (isLit && (m_look.litBoxes[target] || !m_look.litBoxes[source])) {
        stroke.emphasis = Emphasis::Lit;
        stroke.colour = m_look.mark().colour;
    } else if (const Look::NonFinite held = m_look.nonFiniteIn(value); held != Look::NonFinite::None) {
        stroke.emphasis = Emphasis::Lit;
        stroke.colour = held == Look::NonFinite::Nan ? m_theme.problem : m_theme.inserted;
    } else if ((!m_look.litBoxes.empty() && m_look.mark().fadesRest) || isFaded(target)) {
        stroke.emphasis = Emphasis::Faded;
        stroke.colour = faded(stroke.colour, true);
    }
    return stroke;
}

void EdgePainter::addEdgeStrokes(int index, Trunks& trunks, std::vector<Stroke>& strokes) {
    const SceneEdge& edge = m_scene.edges[index];
    const auto& [route, tag, branch] = m_scene.placed.edges[index];
    for (const bool runsOn : {true, false}) {
        const Wire* wire = m_scene.wireOn(index, m_look.at, runsOn);
        if (!wire) continue;
        const bool isBundle = m_scene.ports[edge.port].isBundle();
        Stroke stroke =
            strokeFor(edge.port, isBundle ? ValueId() : m_structure.valueAt(wire->from, wire->fromPort, m_look.at),
                      m_scene.boxOf(wire->from), m_scene.boxOf(wire->to));
        stroke.isDashed = wire->isControl();
        m_legend.hasControlEdge = m_legend.hasControlEdge || stroke.isDashed;
        // An antialiased line gets darker each time it is stroked, so a shared one is stroked once.
        const bool isFirst = trunks.emplace(tag < 0 ? edge.port : -1 - tag, stroke.emphasis, stroke.isDashed).second;
        if (!isFirst && tag >= 0 && !runsOn) continue;
        placement::Route shown = route;
        if (runsOn) {
            const placement::Point end = m_scene.output(m_scene.boxes[edge.target].firstPort).route.back();
            const QRectF rect = m_scene.flowRect(edge.target);
            if (m_scene.isPresent(edge.target, m_look.at)) {
                // The node is there already for another reader, so this wire goes round it.
                shown.back().y -= arrowLength;
                shown.push_back({rect.left() - 7, rect.top() + 4});
                shown.push_back({rect.left() - 7, rect.bottom() - 4});
            }
            shown.push_back(end);
        } else if (m_isReadable) {
            stroke.arrow = toQPoint(route.back());
            shown.back().y -= arrowLength - 1;
        }
        QRectF area = m_flowArea;
        if (!isFirst) area.setTop(std::max(area.top(), branch));
        appendRoute(stroke.path, shown, area);
        strokes.push_back(std::move(stroke));
    }
}

/// Adds the segment beside the label. Returns whether anything leaves the port at this step.
bool EdgePainter::addPortStroke(int port, std::vector<Stroke>& strokes) {
    const ValueId value = m_scene.valueOfPort(port, m_look.at);
    const auto isInUse = [&](int edge) { return m_scene.wireOn(edge, m_look.at, false) != nullptr; };
    const int box = m_scene.ports[port].box;
    if (!value && !(m_scene.isPresent(box, m_look.at) && std::ranges::any_of(m_scene.edgesOutOf[port], isInUse)))
        return false;
    Stroke& stroke = strokes.emplace_back(strokeFor(port, value, box, box));
    stroke.isDashed = m_scene.ports[port].isControl;
    appendRoute(stroke.path, m_scene.output(port).route, m_flowArea);
    return true;
}

void EdgePainter::paintStroke(const Stroke& stroke) {
    const bool isBold = stroke.emphasis > Emphasis::Plain;
    const bool isDouble = stroke.isBundle && m_isReadable;
    // A one-pixel pen is the fastest by far.
    const double width = isDouble ? 4.4 : isBold ? std::max(2.6, 2 / m_zoom) : m_zoom < 0.75 ? 0 : 1.4;
    QPen pen(stroke.colour, width, Qt::SolidLine, Qt::FlatCap);
    if (stroke.isDashed) pen.setDashPattern({3, 3});
    const QPainterPath path = m_turn.map(stroke.path);
    m_painter.strokePath(path, pen);
    if (isDouble) m_painter.strokePath(path, QPen(m_theme.canvas, 1.8, Qt::SolidLine, Qt::FlatCap));
    if (!stroke.arrow) return;
    const QPointF tip = *stroke.arrow;
    const double half = arrowHalfWidth + (isDouble ? 2 : isBold ? 1 : 0);
    const std::array corners{m_turn.map(tip), m_turn.map(tip + QPointF(-half, -arrowLength)),
                             m_turn.map(tip + QPointF(half, -arrowLength))};
    m_painter.setPen(Qt::NoPen);
    m_painter.setBrush(stroke.colour);
    m_painter.drawConvexPolygon(corners.data(), corners.size());
}

void EdgePainter::paintEdges(std::vector<int> edges, const std::vector<int>& boxes) {
    std::vector<Stroke> strokes;
    Trunks trunks;
    // The longest edge of a port draws the line that the others branch from.
    std::ranges::stable_sort(edges, std::greater(), [&](int edge) { return m_scene.placed.edges[edge].branch; });
    for (const int edge : edges) addEdgeStrokes(edge, trunks, strokes);
    std::vector<int> ports;
    for (const int box : boxes)
        for (int port = m_scene.boxes[box].firstPort; port < m_scene.endOfPorts(box); ++port)
            if (addPortStroke(port, strokes)) ports.push_back(port);

    paintRevealedStubs(edges);
    // Where edges share a line, the most emphasized is painted last.
    std::ranges::stable_sort(strokes, {}, &Stroke::emphasis);
    // A large fan-out puts thousands of edges on the same pixels, so duplicates are skipped.
    std::set<std::tuple<std::size_t, QRgb, Emphasis, bool, bool>> painted;
    for (const Stroke& stroke : strokes) {
        m_progress.checkpoint();
        const bool isNew = painted
                               .emplace(pixelHash(stroke.path, m_zoom), stroke.colour.rgba(), stroke.emphasis,
                                        stroke.isDashed, stroke.isBundle)
                               .second;
        if (isNew || (stroke.arrow && m_flowArea.contains(*stroke.arrow))) paintStroke(stroke);
    }

    std::set<int> paintedTags;
    for (const int edge : edges)
        if (const int tag = m_scene.placed.edges[edge].tag; tag >= 0 && paintedTags.insert(tag).second) paintTag(edge);
    if (m_isReadable)
        for (const int port : ports) {
            m_progress.checkpoint();
            paintStubStart(port);
            paintLabel(port);
        }
}

/// Joins the selected stubs to their sources, along the left side of the picture.
void EdgePainter::paintRevealedStubs(const std::vector<int>& edges) {
    std::vector<int> revealed;
    const int selectedPort = m_scene.portOf(m_look.selectedValue, m_look.at);
    const auto consider = [&](int index) {
        const SceneEdge& edge = m_scene.edges[index];
        const bool isSelected = edge.port == selectedPort || edge.target == m_look.selectedBox ||
                                m_scene.ports[edge.port].box == m_look.selectedBox;
        if (isSelected && m_scene.placed.edges[index].tag >= 0 && revealed.size() < mostRevealedStubs &&
            m_scene.wireOn(index, m_look.at))
            revealed.push_back(index);
    };
    for (const int edge : edges) consider(edge);
    const auto considerEnds = [&](std::span<const int> all) {
        for (const int edge : all.last(std::min<std::size_t>(all.size(), mostRevealedStubs))) consider(edge);
    };
    if (selectedPort >= 0) considerEnds(m_scene.edgesOutOf[selectedPort]);
    if (const int box = m_look.selectedBox; box >= 0) {
        considerEnds(m_scene.edgesInto[box]);
        for (int port = m_scene.boxes[box].firstPort; port < m_scene.endOfPorts(box); ++port)
            considerEnds(m_scene.edgesOutOf[port]);
    }

    const double side = std::max(m_scene.placed.bounds.x - 24, m_flowArea.left() + 16 + 24 / m_zoom);
    for (const int index : revealed) {
        const QPointF from = toQPoint(m_scene.output(m_scene.edges[index].port).route.back());
        const QRectF tag = toQRect(m_scene.placed.tags[m_scene.placed.edges[index].tag]);
        const auto clipped = [&](double y) { return std::clamp(y, m_flowArea.top() - 40, m_flowArea.bottom() + 40); };
        const double start = clipped(from.y());
        const double end = clipped(tag.center().y());
        const double bend = std::clamp((end - start) / 2, -14.0, 14.0);
        QPainterPath path({from.x(), start});
        path.lineTo(side + 14, start);
        path.quadTo(side, start, side, start + bend);
        path.lineTo(side, end - bend);
        path.quadTo(side, end, side + 14, end);
        path.lineTo(tag.center().x(), end);
        m_painter.strokePath(m_turn.map(path),
                             QPen(blend(m_theme.canvas, m_theme.accent, 0.55), std::max(1.4, 1 / m_zoom)));
    }
}

/// A ring marks a tensor that has a reader whose edge is replaced by a tag.
void EdgePainter::paintStubStart(int port) {
    if (std::ranges::none_of(m_scene.edgesOutOf[port], [&](int edge) { return m_scene.placed.edges[edge].tag >= 0; }))
        return;
    const int box = m_scene.ports[port].box;
    m_painter.setPen(QPen(strokeFor(port, m_scene.valueOfPort(port, m_look.at), box, box).colour, 1.4));
    m_painter.setBrush(m_theme.canvas);
    m_painter.drawEllipse(m_turn.map(toQPoint(m_scene.output(port).route.back())), 3.5, 3.5);
    m_legend.hasStub = true;
}

void EdgePainter::paintTag(int index) {
    const int tag = m_scene.placed.edges[index].tag;
    const int target = m_scene.edges[index].target;
    const std::vector<const Wire*> wires = m_scene.wiresOf({Hit::Kind::Tag, index}, m_look.at);
    if (wires.empty()) return;
    const bool comesBack = std::ranges::all_of(wires, [&](const Wire* wire) {
        const int source = m_scene.boxOf(wire->from);
        return source >= 0 && m_scene.flowRect(source).top() >= m_scene.flowRect(target).top();
    });
    (comesBack ? m_legend.hasBackEdge : m_legend.hasStub) = true;
    const bool isSelected =
        m_look.selectedValue && std::ranges::any_of(wires, [&](const Wire* wire) {
            return m_structure.valueAt(wire->from, wire->fromPort, m_look.at) == m_look.selectedValue;
        });
    const bool dim = !isSelected && isFaded(target);
    const QRectF rect = m_scene.tagRect(tag);
    paintBody(rect, 5,
              {.fill = isSelected ? m_theme.accentFill : m_theme.canvas,
               .outline = isSelected ? m_theme.accent : m_theme.edge,
               .isDashed = !isSelected,
               .isFaded = dim});
    if (!m_isReadable) return;
    const QString name =
        wires.size() == 1 ? sourceCaption(m_structure, wires[0]->from, wires[0]->fromPort, m_look.at)
                          : bundleCaption(static_cast<int>(wires.size()), std::ranges::all_of(wires, &Wire::isControl));
    writeCentred((comesBack ? "↺ " : "↳ ") + m_faces.small.fittedPath(name, rect.width() - 26),
                 rect.adjusted(-6, 0, 6, 0), m_faces.small, faded(m_theme.mutedText, dim));
}

void EdgePainter::paintLabel(int port) {
    const QRectF rect = m_scene.labelRect(port);
    if (!rect.intersects(m_area)) return;
    const int box = m_scene.ports[port].box;
    const ValueId value = m_scene.valueOfPort(port, m_look.at);
    if (!value) {
        const ScenePort& source = m_scene.ports[port];
        if (source.isBundle())
            write(bundleCaption(source.tensorCount, source.isControl), {rect.left(), rect.center().y()}, m_faces.label,
                  faded(m_theme.mutedText, isFaded(box)));
        return;
    }
    const EdgeCaption caption = edgeCaption(m_structure, value, m_look);
    const bool isSelected = value == m_look.selectedValue;
    const bool isLit = m_look.isLit(value);
    const bool dim = !isSelected && !isLit && isFaded(box);

    const TypeFace& face = caption.isStored ? m_faces.labelItalic : m_faces.label;
    const double tailWidth = caption.tailWidth(m_faces);
    const QString shape = face.fitted(returnedKey(m_structure, m_scene.boxes[box].group, value) + caption.shape,
                                      rect.width() - tailWidth, Qt::ElideMiddle);
    if (isSelected) {
        m_painter.setPen(Qt::NoPen);
        m_painter.setBrush(m_theme.accentFill);
        m_painter.drawRoundedRect(
            QRectF(rect.x() - 4, rect.y() - 1, face.width(shape) + tailWidth + 8, rect.height() + 2), 4, 4);
    }
    if (m_look.cutValues.contains(value)) {
        m_painter.setPen(QPen(markOf(Highlight::Kind::Cut, m_theme).colour, 2, Qt::SolidLine, Qt::RoundCap));
        const QRectF beside = m_scene.turned(rect);
        for (const double y : {beside.center().y() - 3, beside.center().y() + 3})
            m_painter.drawLine(m_turn.map(QLineF(beside.left() - 17, y + 3, beside.left() - 3, y - 3)));
        m_legend.hasCut = true;
    }
    const QColor colour = caption.isStored ? m_theme.mutedText : blend(m_theme.text, m_theme.mutedText, 0.3);
    double end = write(shape, {rect.left(), rect.center().y()}, face, faded(colour, dim));
    if (!caption.layout.isEmpty())
        end = write(caption.layout, {end + 5, rect.center().y()}, m_faces.labelBold,
                    faded(m_theme.layoutColour(caption.layout.toStdString()), dim));
    write(caption.type, {end + 5, rect.center().y()}, m_faces.small, faded(m_theme.mutedText, dim));
}

}  // namespace graphstep::canvas
