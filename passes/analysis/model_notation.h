#pragma once

#include "core/ir/history.h"
#include "core/ir/notation.h"

namespace graphstep {

/// Names the input sizes that the file leaves unnamed after their axes (N, C, H, W), where the layout is known, and
/// abbreviates the long sizes that recur. `inferred` is the end of InferShape.
Notation notationOf(const Revision& inferred);

}  // namespace graphstep
