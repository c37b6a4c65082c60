#pragma once

#include "passes/simplify/working_graph.h"

namespace graphstep::simplifying {

/// Whether the node gives its input's elements in the same order, under another shape.
bool onlyReshapes(const WorkingGraph& graph, NodeId id);

/// The constant targets that reshape a tensor of the shape `from` to the result of `last`, a node that onlyReshapes().
/// Each is right in every run in which `last` works. The first may hold 0, which not every dialect has.
std::vector<Ints> constantTargets(const WorkingGraph& graph, const Fact& from, NodeId last);

/// Such as "[0, -1, 64], where 0 copies the input's size and -1 takes what is left".
std::string targetText(const Ints& target);

}  // namespace graphstep::simplifying
