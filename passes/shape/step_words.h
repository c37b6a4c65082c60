#pragma once

#include "core/ir/step.h"

namespace graphstep {

/// Puts any step of InferShape into words, from its deductions and the problems noted at it.
const std::shared_ptr<const Explanation>& shapeStepWords();

}  // namespace graphstep
