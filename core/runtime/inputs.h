#pragma once

#include "core/ir/graph.h"

#include <functional>

namespace graphstep {

struct CompletedInputs {
    std::vector<NamedTensor> tensors;
    std::vector<std::string> seeded;  ///< The names of those that were drawn.
};

/// Checks the given tensors against the graph's inputs (or weights, which they replace), converts them to the right
/// element type, and draws the other inputs from a fixed seed. One whose rank is unknown cannot be drawn and is left
/// out. `factOf` tells what an input must be, in place of what the file says.
/// Throws Error, listing what the model takes, for a wrong name or shape.
CompletedInputs completeInputs(const Graph& graph, std::vector<NamedTensor> given,
                               const std::function<Fact(ValueId)>& factOf = {});

/// What an open size of an input is taken to be: one item, and along other axes enough for strides and windows.
std::int64_t usualExtent(std::size_t axis, std::size_t rank);

/// The sizes that completeInputs() would draw if none were given, for each input whose rank is known.
std::vector<std::pair<ValueId, Extents>> seededExtents(const Graph& graph);

/// The input of that name, or else the weight, or none.
ValueId findInput(const Graph& graph, std::string_view name);
/// The same for each tensor's name.
std::vector<ValueId> findInputs(const Graph& graph, const std::vector<NamedTensor>& given);

}  // namespace graphstep
