#pragma once

#include "core/base/progress.h"
#include "core/ir/graph.h"

namespace graphstep {

struct DrawOptions {
    /// What the run is for. Empty means the graph's outputs.
    std::vector<ValueId> wanted;
    /// Off for a run that looks for NaN.
    bool keepsOutputsFinite = true;
};

struct CompletedInputs {
    std::vector<NamedTensor> tensors;  ///< The drawn ones come last.
    std::vector<std::string> seeded;   ///< The names of those that were drawn.
    /// A sentence on why they were not drawn in the usual way. Empty if they were.
    std::string note;
};

/// Checks the given tensors, and draws the other inputs from a fixed seed, at ExampleSizes. If the model fails on those
/// values, or gives NaN or infinity, other ranges and then other sizes are tried. An input whose rank is unknown is
/// left out.
///
/// Throws Error as checkInputs() does, and if the known shapes show that the run cannot fit in memory.
CompletedInputs completeInputs(const GraphPtr& graph, std::vector<NamedTensor> given, const DrawOptions& options = {},
                               const Progress& progress = {});

}  // namespace graphstep
