#pragma once

#include "passes/accuracy/accuracy.h"

namespace graphstep {

/// The chosen layers and those that must join them, in order. A layer that loses its accuracy in storing its result
/// gains nothing unless its readers take floats too.
std::vector<LayerId> layersToKeep(const Accuracy& accuracy, const std::vector<LayerId>& chosen);

/// The second model with these layers computed by the first model's nodes and weights. Throws Error if its format
/// cannot spell one.
Model mixedModel(const Graph& first, const Model& second, const Accuracy& accuracy, const std::vector<LayerId>& kept,
                 const Progress& progress = {});

}  // namespace graphstep
