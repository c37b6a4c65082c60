#pragma once

#include "views/canvas/band_index.h"
#include "views/canvas/folds.h"
#include "views/canvas/structure.h"
#include "views/placement/placement.h"

#include <QPainterPath>

namespace graphstep::canvas {

/// How much of a structure is shown.
struct Folding {
    std::vector<Fold> folds;  ///< By group.
    bool showsOnlyDataPath = false;
    int neighbourhoodOf = -1;  ///< If set, only this item and those near it are shown, and no group.
    bool isSideways = false;   ///< Data flows from left to right.

    bool operator==(const Folding&) const = default;
};

struct SceneBox {
    enum class Shape { Terminal, Node, SmallNode, Transform, Group };

    Shape shape = Shape::Node;
    int item = 0;  ///< A closed group's first.
    int group = -1;
    int firstPort = 0;
};

/// Where a tensor leaves a box. Its label stands here.
struct ScenePort {
    int box = 0;
    int item = 0;
    int itemPort = 0;
    int tensorCount = 1;     ///< Many that go to the same boxes are bundled.
    bool isControl = false;  ///< Only control edges leave it.

    bool isBundle() const { return tensorCount > 1; }
};

struct SceneEdge {
    int port = 0;
    int target = 0;
};

/// A wire that runs along an edge. Into a closed group there may be many, of which any one may exist at a step.
struct Carrier {
    int edge = 0;
    int wire = 0;
    bool runsOn = false;  ///< It continues through the place of the edge's target, a node that other steps have.
};

/// What lies under a point.
struct Hit {
    enum class Kind { Nothing, Box, Port, Edge, Tag, FrameTitle };

    Kind kind = Kind::Nothing;
    int index = -1;  ///< For a tag, one of its edges.

    bool operator==(const Hit&) const = default;
};

/// A structure with a place for everything, the same at every step. Immutable, and made on any thread.
/// Its arrays run parallel to those of `placed`.
struct Scene {
    Scene(StructurePtr source, Folding shown, const Progress& progress = {});

    /// In `placed` and the two indices, data always flows downward. These go from there to the picture, or back.
    QPointF turned(QPointF point) const { return folding.isSideways ? point.transposed() : point; }
    QRectF turned(const QRectF& rect) const { return {turned(rect.topLeft()), turned(rect.bottomRight())}; }
    QRectF flowRect(int box) const;

    QRectF bounds() const;
    QRectF boxRect(int box) const { return turned(flowRect(box)); }
    QRectF labelRect(int port) const;
    QRectF tagRect(int tag) const;
    QRectF frameRect(int frame) const;
    std::vector<int> boxesWithin(const QRectF& area) const { return boxIndex.within(turned(area)); }
    QRectF frameTitleRect(int frame) const;
    const placement::PlacedOutput& output(int port) const;
    int endOfPorts(int box) const { return boxes[box].firstPort + static_cast<int>(placed.boxes[box].outputs.size()); }
    int lastItem(int box) const;
    int boxOf(int item) const { return item < 0 ? -1 : itemBoxes[item]; }
    /// None for a closed group or an end of the graph.
    NodeId nodeOf(int box) const { return boxes[box].group < 0 ? structure->items[boxes[box].item].node : NodeId(); }

    bool isPresent(int box, const Revision& at) const;
    /// None for a bundle, or if nothing reads a closed group's port at this step.
    ValueId valueOfPort(int port, const Revision& at) const;
    /// The port by which a value leaves its box, or -1.
    int portOf(ValueId value, const Revision& at) const;
    /// A wire that exists on an edge and ends at (or runs on through) its target. Null if there is none.
    const Wire* wireOn(int edge, const Revision& at, bool runsOn) const;
    /// The same, whichever way it goes on.
    const Wire* wireOn(int edge, const Revision& at) const;
    /// None for a bundle or a control edge.
    ValueId valueOfEdge(int edge, const Revision& at) const;
    /// The one tensor that a hit stands for, if any.
    ValueId valueOf(const Hit& hit, const Revision& at) const;
    /// The wires that a port, edge or tag stands for at a step: one for each tensor, and each control edge.
    std::vector<const Wire*> wiresOf(const Hit& hit, const Revision& at) const;
    Hit hitAt(QPointF point, double tolerance, const Revision& at) const;

    StructurePtr structure;
    Folding folding;
    std::vector<SceneBox> boxes;
    std::vector<ScenePort> ports;
    std::vector<SceneEdge> edges;
    std::vector<int> frames;     ///< The open groups.
    std::vector<int> itemBoxes;  ///< By item: its own box, that of the closed group around it, or -1.
    std::vector<Carrier> carriers;
    placement::Buckets carriersOf;  ///< By edge.
    placement::Buckets edgesInto;   ///< By box.
    placement::Buckets edgesOutOf;  ///< By port.
    placement::Placement placed;
    std::vector<double> frameTitleWidths;
    BandIndex boxIndex;  ///< Each box with its labels.
    BandIndex edgeIndex;
};

using ScenePtr = std::shared_ptr<const Scene>;

inline QRectF toQRect(const placement::Rect& rect) {
    return {rect.x, rect.y, rect.width, rect.height};
}

}  // namespace graphstep::canvas
