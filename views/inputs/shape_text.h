#pragma once

#include "core/ir/fact.h"
#include "passes/infer_shape.h"

#include <QString>

namespace graphstep {

/// As the user would type it: "batch × 3 × 224 × 224", or "scalar".
QString typedShape(const Shape& shape);
/// Reads sizes between "×", "x" or commas. Each is a number, an expression or "?". Throws Error.
Shape parseTypedShape(const QString& text);
/// Drops the values of symbols that no input has, which InferShape would refuse.
void forgetUnusedSymbols(InferOptions& options, const Graph& graph);

}  // namespace graphstep
