#pragma once

// What the command and the window say of an Accuracy. Each `first` is the first model's graph.

#include "passes/accuracy/accuracy.h"

namespace graphstep {

/// "31.4", "exact", or "not finite". Empty for NaN.
std::string decibelsText(double decibels);
/// "2.1%", or empty for 0.
std::string shareText(double share);

/// The names of the nodes that compute the layer; for one that only rounds a tensor, the node that makes it.
Strings nodeNamesOf(const Graph& first, const PairedLayer& layer);
/// "conv1 (Conv + Relu)" or "the input x".
std::string layerTitle(const Graph& first, const PairedLayer& layer);
/// The layer that has a node or a tensor of this name. Throws Error.
LayerId layerNamed(const Graph& first, const Accuracy& accuracy, const std::string& name);

/// "same", "changed" or "changed in 3 of 40". For an output without reals, it counts elements.
std::string topClassText(const OutputAccuracy& output);
/// "healthy", "faulty_layer" or "damaged_outputs".
std::string_view healthId(Accuracy::Health health);
/// The verdict.
std::string healthText(const Graph& first, const Accuracy& accuracy);
/// "With conv1 (Conv) kept in float"
std::string keptText(const Graph& first, const Accuracy& accuracy, const std::vector<LayerId>& kept);
/// What was not measured. Empty if all was.
std::string unmeasuredText(const Graph& first, const Accuracy& accuracy);

}  // namespace graphstep
