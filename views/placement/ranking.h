#pragma once

#include "views/placement/placement.h"

namespace graphstep::placement {

/// The vertical half of a placement.
struct Ranking {
    std::vector<int> row;            ///< By box.
    std::vector<int> principal;      ///< By box: the edge that arrives at its centre, or -1.
    std::vector<bool> isStub;        ///< By edge. Every other edge points down.
    std::vector<bool> isMain;        ///< By edge: whether it lies on the longest path.
    std::vector<int> segmentStarts;  ///< The first row of each segment, and then the number of rows.
};

/// The labels of a box with several outputs cannot stand side by side beneath it, so they take the next row.
inline int rowsTaken(const Box& box) {
    return box.labels.size() > 1 ? 2 : 1;
}

Ranking rankBoxes(const Diagram& diagram);

}  // namespace graphstep::placement
