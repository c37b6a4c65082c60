#pragma once

#include "views/state/document.h"

namespace graphstep {

/// Drops the values of symbols that no input has, which InferShape would refuse.
void forgetUnusedSymbols(InferOptions& options, const Graph& graph);
/// Drops the shapes, layouts and pins of what the graph does not have.
void forgetUnusedNames(PassOptions& options, const Graph& graph);

}  // namespace graphstep
