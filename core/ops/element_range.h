#pragma once

// The least and greatest element of a tensor of indices, and the rule that they lie inside an axis.

#include "core/ops/inference.h"

namespace graphstep {

/// From the port's elements if they are all known, or else from how they were computed.
std::optional<ElementRange> elementRangeOf(const Port& port);
/// The range of the operator's first output, where its inputs tell it.
std::optional<ElementRange> resultRangeOf(const Operator& op, Inference& facts);

/// Every index must lie in an axis of this size. Negative ones count from the end.
void requireIndicesInside(Inference& facts, const Port& indices, const Size& extent);
/// The same for lists of coordinates, one for each extent, that run along the last axis of `indices` or the first.
enum class CoordinateAxis { First, Last };
void requireCoordinatesInside(Inference& facts, const Port& indices, CoordinateAxis along, const Sizes& extents);

}  // namespace graphstep
