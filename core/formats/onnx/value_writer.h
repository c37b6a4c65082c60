#pragma once

#include "core/formats/onnx/graph_writer.h"

namespace graphstep::onnx {

/// Adds a graph's inputs, outputs, weights and value types to its message. `names` is by value index.
void writeValues(Writing& writing, const Graph& graph, const Strings& names, bool nested, wire::Message& message);

}  // namespace graphstep::onnx
