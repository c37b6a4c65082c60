#pragma once

// The ways in which one model's tensor may hold the elements of another's.

#include "core/ir/fact.h"
#include "passes/compare/diff.h"

namespace graphstep {

Extents withoutUnitAxes(Extents extents);

/// No change, then the one between the given layouts, then those between channels-first and channels-last.
std::vector<LayoutChange> usualChanges(int rank, const Layout& own = {}, const Layout& others = {});
/// Whether the change turns one shape into the other. An open dim fits any size.
bool changesInto(Shape shape, const LayoutChange& change, const Shape& wanted);
/// Compares under the first of `changes` in which the two agree; failing that, the first in which their shapes do.
TensorDifference compareUnderChanges(const Tensor& actual, const Tensor& expected, const Tolerance& tolerance,
                                     const std::vector<LayoutChange>& changes);

/// The reorderings of `own`'s axes after which its elements could lie as those of a tensor with the extents `others`.
/// The usual ones come first, and are all that `usualOnly` gives. Empty unless both hold as many elements.
std::vector<LayoutChange> arrangementsBetween(const Extents& own, const Extents& others, bool usualOnly = false);
/// Where the elements at these row-major positions lie after one of those reorderings.
Ints positionsAfter(const Ints& positions, const Extents& extents, const LayoutChange& arrangement);
/// compareTensors() under one of those reorderings, whatever `actual`'s own extents are.
TensorComparison compareArranged(const Tensor& actual, const Tensor& expected, const Tolerance& tolerance,
                                 const LayoutChange& arrangement);

}  // namespace graphstep
