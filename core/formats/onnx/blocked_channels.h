#pragma once

#include "core/ir/graph.h"

namespace graphstep {

/// ONNX Runtime's optimizer stores images as NCHW8c or NCHW16c under a shape that still reads N×C×H×W.
constexpr const char* blockedChannelsDomain = "com.microsoft.nchwc";
/// The attribute in which such a node has the size of a block, which the file does not state.
constexpr const char* blockSizeAttribute = "__block_size";

/// Gives that attribute to the nodes of the domain. Returns a warning if the size had to be assumed.
std::optional<std::string> settleBlockSize(Graph& graph);

}  // namespace graphstep
