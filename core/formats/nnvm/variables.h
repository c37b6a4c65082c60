#pragma once

#include "core/ir/graph.h"

namespace graphstep {

/// The type that a graph of this dialect numbers so; Unknown if there is none.
DType typeOfCode(std::string_view dialect, std::int64_t code);
/// -1 if the dialect lacks the type.
int codeOfType(std::string_view dialect, DType dtype);

/// A shape as files spell it: an open size is negative or, unless `exact`, 0, and then no sizes at all mean no rank.
std::optional<Shape> shapeOfSpelling(const Ints& sizes, bool exact);
Ints spellingOfShape(const std::optional<Shape>& shape, bool exact);

/// What a variable's own attributes say of its type and shape. Throws Error if they cannot be read.
Fact declaredFact(const Source& variable);
/// Rewrites those attributes where they contradict `fact`. A shape that is not there is added only if `addsShape`.
void declareFact(Source& variable, const Fact& fact, bool addsShape);

/// By value index: the role of a port that it feeds, also through casts and transposes. Auxiliary wins over Weight, and
/// that over Data. The nodes must be bound.
std::vector<PortSpec::Role> variableRoles(const Graph& graph);

}  // namespace graphstep
