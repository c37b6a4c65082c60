#pragma once

#include "views/placement/layers.h"

namespace graphstep::placement {

struct OrderingReport {
    int graphvizCalls = 0;
    std::string fallbackReason;
};

/// Has dot order each row and give each vertex a first x, one segment at a time.
OrderingReport orderRows(Layers& layers, const std::vector<int>& segmentStarts, const Progress& progress,
                         const Options& options);

}  // namespace graphstep::placement
