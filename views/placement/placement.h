#pragma once

#include "core/base/progress.h"

#include <chrono>
#include <filesystem>
#include <string>
#include <vector>

/// Decides where the boxes of a graph go, top to bottom. Plain numbers in and out: no Qt, no text and no IR.
namespace graphstep::placement {

struct Size {
    double width = 0;
    double height = 0;
};

struct Point {
    double x = 0;
    double y = 0;
};

struct Rect {
    double x = 0;
    double y = 0;
    double width = 0;
    double height = 0;
};

struct Box {
    Size size;
    std::vector<Size> labels;   ///< One for each output port. The edges that leave a port share its label.
    bool minor = false;         ///< The main path, drawn straight, avoids this box, and its long edges become stubs.
    bool hasFreePorts = false;  ///< The order of its ports means nothing, so they may be put where edges cross least.
};

struct Edge {
    int from = 0;
    int fromPort = 0;  ///< An index into the labels of `from`.
    int to = 0;
    int toPort = 0;            ///< Inputs arrive from left to right in this order. Edges may share a port.
    Size tag;                  ///< What naming the source takes, should this edge become a stub.
    bool closesCycle = false;  ///< Its source need not come first. Other cycles are broken anywhere.
};

/// The boxes from `first` to `last`, to be kept together inside an outline. Frames nest, and outer ones come first.
struct Frame {
    int first = 0;
    int last = 0;
    double titleWidth = 0;
};

/// The order of the boxes is kept as far as the edges allow. There may be cycles and parallel edges.
struct Diagram {
    std::vector<Box> boxes;
    std::vector<Edge> edges;
    std::vector<Frame> frames;
    /// The caller will swap x and y, so a frame needs the room for its title on its left.
    bool isTurned = false;
};

/// Points from top to bottom. Two with the same x are joined by a line, and others by a curve that leaves and
/// arrives vertically, and so stays within their bounding box.
using Route = std::vector<Point>;

struct PlacedOutput {
    Route route;  ///< From the box to the end of the label, where the port's edges begin.
    Rect label;
};

struct PlacedBox {
    Rect rect;
    std::vector<PlacedOutput> outputs;
};

struct PlacedEdge {
    Route route;
    int tag = -1;       ///< If set, the edge is a stub: it goes too far or backwards, and its route begins at this tag.
    double branch = 0;  ///< Down to this height, it runs along every longer edge of its port.
};

struct Placement {
    std::vector<PlacedBox> boxes;
    std::vector<PlacedEdge> edges;
    std::vector<Rect> tags;  ///< Stubs into neighbouring ports share one.
    std::vector<Rect> frames;
    Rect bounds;
    int graphvizCalls = 0;
    std::string fallbackReason;  ///< Why some of the picture was arranged without Graphviz; empty if none was.
};

constexpr double frameTitleHeight = 28;

struct Options {
    std::filesystem::path helper;              ///< By default graphstep-place beside the running program.
    std::chrono::milliseconds deadline{2000};  ///< For one segment. All of them together get three times as long.
};

/// No box, label or tag overlaps another, and no route passes through one. Callable on several threads at once.
Placement place(const Diagram& diagram, const Progress& progress = {}, const Options& options = {});

}  // namespace graphstep::placement
