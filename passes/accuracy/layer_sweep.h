#pragma once

#include "passes/accuracy/accuracy.h"
#include "passes/accuracy/counterparts.h"
#include "passes/compare/same_inputs.h"

namespace graphstep::accuracy {

/// Goes through the second model on one sample, and adds each layer's errors to `result`. On the first sample it also
/// finds the layers. With a tolerance, returns how the paired tensors compare when each model runs by itself.
std::vector<TensorDifference> sweepLayers(const Runs& runs, const std::vector<InputLink>& inputs, Accuracy& result,
                                          const std::optional<Tolerance>& tolerance, const Progress& progress);

}  // namespace graphstep::accuracy
