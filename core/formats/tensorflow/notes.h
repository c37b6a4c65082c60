#pragma once

#include "core/formats/io/wire.h"
#include "core/ir/graph.h"

// A GraphDef has no place for outputs and layouts, so an export keeps them in a field that TensorFlow skips.

namespace graphstep::tensorflow {

constexpr std::uint32_t notesField = 51'000;

/// Empty if reading the graph again would find all this by itself. `names` are the tensors' in the file, by index.
wire::Message notesMessage(const Graph& graph, const Strings& names);
/// Ignores notes on a graph whose nodes another program has changed since. Throws Error if they are damaged.
void restoreNotes(Graph& graph, std::string_view notes);

}  // namespace graphstep::tensorflow
