#pragma once

#include "core/base/progress.h"
#include "core/ir/history.h"

namespace graphstep {

/// Runs `freed` on a drawn batch, and `original` on each of its `parts` equal parts. Both are ends of InferShape under
/// the same ids: the original at the frozen size, and the freed model at `parts` times that.
///
/// Returns how an output differs from the parts' outputs joined, or nothing. Throws Error if a model cannot be run, or
/// if its results could not show a difference.
std::optional<std::string> batchDifference(const Revision& original, const Revision& freed, int parts,
                                           const Progress& progress);

}  // namespace graphstep
