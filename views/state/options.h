#pragma once

#include "views/state/document.h"

namespace graphstep {

/// Whether the options ask for anything but what the file says.
bool choosesSizes(const InferOptions& options);
bool choosesLayouts(const LayoutOptions& options);

/// Drops the values of symbols that no input has, which InferShape would refuse.
void forgetUnusedSymbols(InferOptions& options, const Graph& graph);
/// Drops the shapes, layouts and pins of what the graph does not have.
void forgetUnusedNames(PassOptions& options, const Graph& graph);

}  // namespace graphstep
