#pragma once

#include "views/placement/buckets.h"
#include "views/placement/ranking.h"

namespace graphstep::placement {

constexpr double labelIndent = 9;  ///< From an edge to its label.
constexpr double labelDrop = 10;   ///< From a box to the label beneath it.

/// Whatever takes room in a row: a box with its label, a tag, or a lane in which an output passes through.
struct Vertex {
    int row = 0;
    double left = 0;  ///< The room needed on each side of `x`, margins included.
    double right = 0;
    double height = 0;
    bool isLane = false;
    bool isMain = false;
    bool hasFreePorts = false;
    double x = 0;
};

/// Joins vertices of neighbouring rows, at offsets from their centres.
struct Link {
    int upper = 0;
    int lower = 0;
    double upperOffset = 0;
    double lowerOffset = 0;
    bool isMain = false;
};

/// An output port. Its edges share one run of lanes, and each branches off just above its consumer.
struct Trunk {
    double offset = 0;
    int firstLane = 0;  ///< The lanes are consecutive vertices, from the row beneath the box.
    int laneCount = 0;
};

struct Tag {
    int vertex = 0;
    Size size;
};

/// A diagram in which every link is one row long. The first vertices are the boxes.
struct Layers {
    std::vector<Vertex> vertices;
    std::vector<Link> links;
    Buckets linksAbove;                  ///< By vertex, in port order.
    Buckets linksBelow;                  ///< By vertex.
    std::vector<std::vector<int>> rows;  ///< From left to right, once ordered.

    std::vector<int> firstTrunk;  ///< By box.
    std::vector<Trunk> trunks;
    std::vector<Tag> tags;
    std::vector<int> lastLink;  ///< By edge: the link by which it arrives.
    std::vector<int> tagOf;     ///< By edge, or -1.
};

Layers buildLayers(const Diagram& diagram, const Ranking& ranking);

/// Puts free ports in the order of what they connect to. The rows must be ordered.
void untangleFreePorts(Layers& layers, const Diagram& diagram);

}  // namespace graphstep::placement
