#pragma once

#include "views/canvas/legend.h"
#include "views/canvas/look.h"
#include "views/canvas/type_face.h"

#include <QPainter>

#include <set>

namespace graphstep::canvas {

struct BoxCaption;

/// Paints the part of a scene in `area` once, on a painter that is already set to the scene's coordinates.
class ScenePainter {
public:
    /// Under this zoom the boxes keep only their titles and the edges lose their labels.
    static constexpr double readableZoom = 0.5;

    ScenePainter(QPainter& painter, const Scene& scene, const Look& look, const TypeFaces& faces, const QRectF& area,
                 double zoom, Progress progress = {});
    Legend paint();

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

    void paintSilhouette();
    QColor frameFill(int frame) const;
    void paintFrame(int frame);
    void paintFrameTitle(int frame);
    QColor faded(const QColor& colour, bool isFaded) const;
    bool isFaded(int box);
    /// Writes a line whose middle is at the height of `left`, and returns where it ends.
    double write(const QString& text, QPointF left, const TypeFace& face, const QColor& colour);
    void writeCentred(const QString& text, const QRectF& rect, const TypeFace& face, const QColor& colour);

    // edge_painting.cpp
    void paintEdges(std::vector<int> edges, const std::vector<int>& boxes);
    Stroke strokeFor(int port, ValueId value, int source, int target);
    void addEdgeStrokes(int edge, Trunks& trunks, std::vector<Stroke>& strokes);
    bool addPortStroke(int port, std::vector<Stroke>& strokes);
    void paintStroke(const Stroke& stroke);
    void paintRevealedStubs(const std::vector<int>& edges);
    void paintStubStart(int port);
    void paintTag(int edge);
    void paintLabel(int port);

    // box_painting.cpp
    struct Coat {
        QColor fill;
        QColor outline;
        QColor text;
        bool isDashed = false;
        bool isFaded = false;
    };
    void paintBox(int box);
    Coat coatOf(int box);
    void paintBody(const QRectF& rect, double radius, const Coat& coat);
    void paintCategory(int box, const Coat& coat);
    void paintNodeText(int box, const BoxCaption& caption, const Coat& coat);
    void paintGroupText(int box, const BoxCaption& caption, const Coat& coat);
    void paintBadge(int box);
    void paintRings(int box, double radius);
    void paintDisclosure(QPointF centre, bool isOpen, const QColor& colour);
    int transformsIn(int box) const;

    QPainter& m_painter;
    const Scene& m_scene;
    const Structure& m_structure;
    const Look& m_look;
    const Theme& m_theme;
    const TypeFaces& m_faces;
    QRectF m_area;
    double m_zoom;
    bool m_isReadable;
    Progress m_progress;
    ValueId m_hoveredValue;
    Legend m_legend;
};

}  // namespace graphstep::canvas
