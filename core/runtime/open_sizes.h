#pragma once

#include "core/ir/topology.h"

#include <vector>

namespace graphstep {

/// The results of the nodes that fill a shape with open sizes, such as a recurrent layer's first state, whose batch
/// only its readers can tell. One that they do not settle is left out.
std::vector<std::pair<ValueId, Tensor>> settleOpenFills(const Graph& graph, const Topology& topology,
                                                        const std::vector<std::pair<ValueId, Tensor>>& given);

}  // namespace graphstep
