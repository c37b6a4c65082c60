#pragma once

#include "core/ir/graph.h"

// An input with a default is a weight that the model's caller may replace, as ONNX has from IR version 4. It is marked
// by an attribute of its variable, so the mark follows the value through edits, cuts and .graph.json.
namespace graphstep {

/// `variable` with the mark. `declared` is the shape that the input takes, which may be more open than its default's.
std::shared_ptr<const Source> markedAsInputDefault(Source variable, const std::optional<Shape>& declared);

bool isInputDefault(const Value& value);

/// What a caller may feed in place of the default. If an edit left a default that does not fit it, the default's own.
std::optional<Shape> shapeOfDefaultedInput(const Value& value);

}  // namespace graphstep
