#pragma once

#include "passes/infer_shape.h"

namespace graphstep {

/// For an export that was inferred with `chosen`: a sentence for each size that it fixes or changes in `original`.
std::vector<std::string> chosenSizeNotes(const Graph& original, const InferOptions& chosen);

}  // namespace graphstep
