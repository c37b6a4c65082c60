#pragma once

#include "passes/simplify/working_graph.h"

namespace graphstep::converting {

/// Converts a branch or loop whose subgraphs are converted already, in one step. One format's subgraphs capture what
/// they read and another's take it as arguments, and their loops count differently. Throws Error with the reason, and
/// changes nothing then.
void convertOwner(simplifying::WorkingGraph& graph, NodeId id, const std::vector<Revision>& subgraphs);

}  // namespace graphstep::converting
