#pragma once

#include "core/ir/graph.h"

// A resource variable keeps its value from one call to the next, which a graph of values cannot say. So a run is the
// first call, and each READ_VARIABLE gets a second input that the file lacks: what the variable holds at that point.

namespace graphstep::tflite {

/// The attribute that marks a weight as the copy of a variable's initial value.
constexpr const char* initialValueNote = "is_initial_value";

/// Leaves a read as it is where a nested graph may have assigned to the variable.
void linkVariables(Graph& graph);
/// The first read that would mean something else without its second input, or none.
NodeId firstUnfaithfulRead(const Graph& graph, const std::vector<NodeId>& order);

}  // namespace graphstep::tflite
