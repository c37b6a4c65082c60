#pragma once

#include "passes/analysis/cost.h"
#include "views/panels/metadata_rows.h"
#include "views/panels/tensor_rows.h"

namespace graphstep {

// The inspector's pages about more than one node. `cost` is null until it has been counted.

void describeModel(Page& page, const Workspace& workspace, const TensorRows& tensors, MetadataRows& metadata,
                   const ModelCost* cost);
void describeSubgraph(Page& page, const Workspace& workspace, const TensorRows& tensors);
void describeGroup(Page& page, const Workspace& workspace, const TensorRows& tensors, const NodeGroup& group,
                   const ModelCost* cost);

}  // namespace graphstep
