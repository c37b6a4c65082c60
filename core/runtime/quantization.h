#pragma once

#include "core/ir/topology.h"
#include "core/ops/quantization/quantization.h"

#include <functional>

namespace graphstep {

/// What a tensor's levels stand for, as its producer, a reader or its own record tells. Nothing if none does, or if
/// the scale is computed.
std::optional<Quantization> quantizationOf(const Graph& graph, const Topology& topology, ValueId value);

/// What one node says of the levels at one of its ports. `fetch` gives a scale or zero point, or no tensor. `extents`
/// are the levels', and may be left empty at the price of finding no scales whose axis only the sizes can tell.
std::optional<Quantization> quantizationAt(const Node& node, ValueId value, const Extents& extents,
                                           const std::function<Tensor(ValueId)>& fetch);
/// What a tensor's own record says.
std::optional<Quantization> recordedQuantization(const Value& value);

}  // namespace graphstep
