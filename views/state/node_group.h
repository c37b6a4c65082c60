#pragma once

#include "core/ir/ids.h"

#include <QString>

#include <algorithm>
#include <memory>
#include <vector>

namespace graphstep {

/// One of the canvas's groups, for the other views.
struct NodeGroup {
    int index = 0;  ///< Among the groups of the picture that is shown.
    QString title;
    int repeats = 0;
    std::vector<NodeId> nodes;  ///< Sorted. Some may not exist at the current step.

    bool holds(NodeId node) const { return std::ranges::binary_search(nodes, node); }
};

using NodeGroupPtr = std::shared_ptr<const NodeGroup>;

struct ShownGroup {
    NodeGroupPtr group;
    bool isOpen = false;
};

}  // namespace graphstep
