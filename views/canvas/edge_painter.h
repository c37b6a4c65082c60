#pragma once

#include "views/canvas/painter_base.h"

#include <set>

namespace graphstep::canvas {

/// Paints edges, their labels, and the tags that replace long edges.
class EdgePainter final : PainterBase {
public:
    explicit EdgePainter(const PainterBase& base) : PainterBase(base) {}

    /// The labels are those of the ports of `boxes`.
    void paintEdges(std::vector<int> edges, const std::vector<int>& boxes);

private:
    enum class Emphasis { Faded, Plain, Lit, Hovered, Selected };
    struct Stroke {
        Emphasis emphasis = Emphasis::Plain;
        QColor colour;
        QPainterPath path;
        std::optional<QPointF> arrow;
        bool isDashed = false;
        bool isBundle = false;
    };
    /// The ports, and below 0 the tags, whose shared line has been stroked in some style.
    using Trunks = std::set<std::tuple<int, Emphasis, bool>>;

    Stroke strokeFor(int port, ValueId value, int source, int target);
    void addEdgeStrokes(int edge, Trunks& trunks, std::vector<Stroke>& strokes);
    bool addPortStroke(int port, std::vector<Stroke>& strokes);
    void paintStroke(const Stroke& stroke);
    void paintRevealedStubs(const std::vector<int>& edges);
    void paintStubStart(int port);
    void paintTag(int edge);
    void paintLabel(int port);

    /// Routes are stroked where they were placed, under this transform.
    QTransform m_turn = m_scene.folding.isSideways ? QTransform(0, 1, 1, 0, 0, 0) : QTransform();
    QRectF m_flowArea = m_scene.turned(m_area);
    ValueId m_hoveredValue =
        m_look.hovered.kind == Hit::Kind::Box ? ValueId() : m_scene.valueOf(m_look.hovered, m_look.at);
};

}  // namespace graphstep::canvas
