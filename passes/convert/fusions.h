#pragma once

#include "passes/simplify/working_graph.h"

namespace graphstep::converting {

/// Makes an activation a part of the node before it, if the target can spell the two as one.
void fuseActivation(simplifying::WorkingGraph& graph, NodeId id);

/// Pads with zeros instead of -infinity before a max pooling of values that are not negative. Accelerators have only
/// that.
void padWithZeros(simplifying::WorkingGraph& graph, NodeId id);

/// Makes an Expand a multiplication by ones, and gives a small Where constants of its result's shape.
void avoidSlowBroadcast(simplifying::WorkingGraph& graph, NodeId id);

/// Stores the large float32 weights of layers as float16, with a node that widens them as the model is loaded.
void storeHalfWeights(simplifying::WorkingGraph& graph);

}  // namespace graphstep::converting
