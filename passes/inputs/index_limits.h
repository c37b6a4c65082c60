#pragma once

#include "core/ir/history.h"

#include <unordered_map>

namespace graphstep {

/// For each input whose elements reach a table as indices, as token ids do: the number of rows that they may pick from.
/// The tables may lie in subgraphs.
std::unordered_map<ValueId, std::int64_t> indexLimits(const Revision& inferred);

}  // namespace graphstep
