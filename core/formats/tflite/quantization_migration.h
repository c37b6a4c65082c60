#pragma once

#include "core/ir/graph.h"

namespace graphstep::tflite {

/// Release 0.1.0 stored a tensor's quantization in the attributes of its record, and again in those of each of its
/// nodes. Moves it to the values of a graph that is not bound yet. A reader that disagrees with an earlier node gets a
/// tensor of its own, so the graph computes what it did. Throws Error if such an attribute is not a number.
void migrateQuantization(Graph& graph);

}  // namespace graphstep::tflite
