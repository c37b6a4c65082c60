#pragma once

#include "core/formats/binding/binding.h"
#include "core/ops/classical/tree_ensemble.h"

// Spellings that the operators of ai.onnx.ml share.

namespace graphstep {

constexpr const char* classicalDomain = "ai.onnx.ml";

/// A list of strings, integers or floats, or a tensor, as a list. No tensor for null.
Tensor listedTensor(const AttributeValue* list);
/// By name, or by number as TreeEnsemble has it.
Codec<ScoreTransform> scoreTransforms();

}  // namespace graphstep
