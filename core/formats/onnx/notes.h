#pragma once

#include "core/ir/graph.h"

namespace graphstep {

/// The doc strings and metadata in the file's entries about a tensor.
Metadata onnxTensorNotes(const Value& value);
/// The same for a graph.
Metadata onnxGraphNotes(const Graph& graph);

}  // namespace graphstep
