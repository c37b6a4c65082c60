#pragma once

#include "passes/accuracy/accuracy.h"
#include "passes/accuracy/counterparts.h"

namespace graphstep::accuracy {

/// Of the layer's largest weight. Nothing if it has none, if its scales are applied elsewhere, or if the second model
/// has folded a normalization into it.
std::optional<WeightError> weightErrorOf(const Runs& runs, const PairedLayer& layer, Sampler& sampler);

/// For a node whose bias has its own scale: how many times too large the bias is, since kernels take it to have the
/// product of the other two scales. Otherwise 1.
double biasFactorOf(const Graph& graph, const Node& node);

/// Among these axes of float32 values, that in which one channel stands out most. Nothing if none has several channels.
std::optional<WidestChannel> widestChannel(const Tensor& reals, std::initializer_list<int> axes);

}  // namespace graphstep::accuracy
