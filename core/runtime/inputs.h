#pragma once

#include "core/ir/graph.h"

#include <map>

namespace graphstep {

using SymbolSizes = std::map<std::string, std::int64_t>;

struct CheckedInputs {
    std::vector<NamedTensor> tensors;
    SymbolSizes symbols;  ///< The sizes that the tensors give to the symbols in the inputs' shapes.
};

/// Checks the tensors against the graph's inputs (or weights, which they replace), and converts them to the right
/// element type. Throws Error, listing what the model takes, for a wrong name or shape.
CheckedInputs checkInputs(const Graph& graph, std::vector<NamedTensor> given);

/// The input of that name, or else the weight, or none.
ValueId findInput(const Graph& graph, std::string_view name);
/// The same for each tensor's name.
std::vector<ValueId> findInputs(const Graph& graph, const std::vector<NamedTensor>& given);

}  // namespace graphstep
