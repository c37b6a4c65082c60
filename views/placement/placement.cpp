#include "views/placement/placement.h"

#include "views/placement/layers.h"
#include "views/placement/ordering.h"
#include "views/placement/ranking.h"
#include "views/placement/routing.h"
#include "views/placement/straightening.h"

#include <stdexcept>

namespace graphstep::placement {
namespace {

void checkIndices(const Diagram& diagram) {
    const auto isBox = [&](int box) { return box >= 0 && box < std::ssize(diagram.boxes); };
    for (const Edge& edge : diagram.edges)
        if (!isBox(edge.from) || !isBox(edge.to) || edge.fromPort < 0 ||
            edge.fromPort >= std::ssize(diagram.boxes[edge.from].labels))
            throw std::logic_error("an edge names a box or port that the diagram lacks");
    for (const Frame& frame : diagram.frames)
        if (!isBox(frame.first) || !isBox(frame.last) || frame.first > frame.last)
            throw std::logic_error("a frame names boxes that the diagram lacks");
}

}  // namespace

Placement place(const Diagram& diagram, const Progress& progress, const Options& options) {
    checkIndices(diagram);
    if (diagram.boxes.empty()) return {};
    const Ranking ranking = rankBoxes(diagram);
    progress.checkpoint();
    Layers layers = buildLayers(diagram, ranking);
    const OrderingReport report = orderRows(layers, ranking.segmentStarts, progress, options);
    untangleFreePorts(layers, diagram);
    straighten(layers);
    progress.checkpoint();
    Placement placed = routeEdges(diagram, layers);
    placed.graphvizCalls = report.graphvizCalls;
    placed.fallbackReason = report.fallbackReason;
    return placed;
}

}  // namespace graphstep::placement
