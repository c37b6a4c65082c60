#pragma once

#include "core/formats/binding/respell.h"

namespace graphstep {

/// A node that makes a layout change, in the graph's own dialect where that has a spelling: a reshape if no element
/// moves, otherwise a transpose. NNVM's `__layout_transform__` stands in for the rest.
Respelled transformNode(const Graph& graph, ValueId input, const Fact& fact, const LayoutChange& change);

/// The fact of a tensor after a change. Its shape is unknown if it does not fit the layouts.
Fact changedFact(const Fact& fact, const LayoutChange& change);

}  // namespace graphstep
