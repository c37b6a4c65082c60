#pragma once

#include "core/ir/fact.h"
#include "core/ir/layout.h"

#include <optional>

namespace graphstep {

/// How a reshape's result changes when its input does, if the reshape only splits, joins or drops axes in a way that
/// has names: channels into groups (G) and back, rows and columns into one axis and back. Nothing otherwise, or if the
/// change parts axes that the reshape joins.
std::optional<LayoutChange> regroupedChange(const Shape& input, const Shape& result, const LayoutChange& change);

/// A constant target that reshapes `from` to `to`, with 0 for a size to copy and -1 for the rest. Nothing if more than
/// one size would have to be computed.
std::optional<Ints> reshapeTarget(const Shape& from, const Shape& to);

}  // namespace graphstep
