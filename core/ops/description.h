#pragma once

#include "core/ops/operator.h"

namespace graphstep {

/// What an operator does, in one sentence. Empty for a family that was added from outside.
std::string descriptionOf(const Operator& op);

/// The function that an operator stands for, where one type of node can stand for several: "Relu", "max".
std::string_view kindOf(const Operator& op);
/// The activation that it applies to its result: "Relu6". Empty if there is none.
std::string fusedActivationOf(const Operator& op);

}  // namespace graphstep
