#pragma once

#include "core/ir/history.h"

#include <vector>

namespace graphstep {

/// One inserted transform.
struct TransformInfo {
    NodeId node;
    StepId step;  ///< Its describe() says who needs the transform and why.
    LayoutChange change;
    /// What one run moves. 0 for a constant, which is converted once, and where the elements keep their order.
    Dim bytes;
    bool convertsWeight = false;
};

/// In the order inserted.
std::vector<TransformInfo> listTransforms(const Revision& revision);

/// All that reorder activations: inserted transforms and the model's own transposes. Each subgraph counts once.
struct TransposeTotals {
    int count = 0;
    Dim elements = 0;
    Dim bytes = 0;
};

TransposeTotals transposeTotals(const Revision& revision);

}  // namespace graphstep
