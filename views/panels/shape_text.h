#pragma once

#include "core/ir/fact.h"

#include <QString>

namespace graphstep {

/// As the user would type it: "batch × 3 × 224 × 224", or "scalar".
QString typedShape(const Shape& shape);
/// Reads sizes between "×", "x" or commas. Each is a number, an expression or "?". Throws Error.
Shape parseTypedShape(const QString& text);

}  // namespace graphstep
