#pragma once

#include "core/ir/history.h"
#include "core/ir/notation.h"

#include <QString>

/// Shapes and constants, shortened to fit an edge or a box.
namespace graphstep::canvas {

/// Weights and inputs are what the file says they are, even before a pass has begun.
const Fact& bestFact(ValueId id, const Revision& at);

/// "batch×64×⌈height/2⌉", or "= [batch, 3]" for a small tensor. A long expression is shortened to its symbols.
QString shortShape(const Fact& fact, const Notation& notation);

/// A constant's elements if they are few, and otherwise its shape.
QString constantText(ValueId id, const Revision& at);

}  // namespace graphstep::canvas
