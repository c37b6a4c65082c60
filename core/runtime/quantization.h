#pragma once

#include "core/ir/quantization.h"
#include "core/ir/topology.h"

#include <functional>

namespace graphstep {

/// The value's own, or else what its producer or a reader takes as inputs. Nothing if the scale is computed.
std::optional<Quantization> quantizationOf(const Graph& graph, const Topology& topology, ValueId value);

/// What a node that takes scales and zero points as inputs says of the tensor at one of its ports. `fetch` gives such
/// an input, or no tensor. `extents` are the quantized tensor's, and may be left empty at the price of finding no
/// scales whose axis only the sizes can tell.
std::optional<Quantization> quantizationAt(const Node& node, ValueId value, const Extents& extents,
                                           const std::function<Tensor(ValueId)>& fetch);

}  // namespace graphstep
