#pragma once

#include "core/formats/onnx/graph_writer.h"

namespace graphstep::onnx {

/// Tells an empty field from an absent one, which a faithful copy must keep apart.
inline bool hasField(std::string_view message, std::uint32_t number) {
    return wire::bytesAt(message, number).data() != nullptr;
}

/// Adds a graph's inputs, outputs, weights and value types to its message. `names` is by value index.
void writeValues(Writing& writing, const Graph& graph, const Strings& names, bool nested, wire::Message& message);

}  // namespace graphstep::onnx
