#pragma once

#include "core/ir/graph.h"

#include <map>

namespace graphstep::tensorflow {

/// The named ends of a part of a graph.
struct SignaturePorts {
    std::vector<std::pair<std::string, ValueId>> inputs;
    std::vector<std::pair<std::string, ValueId>> outputs;
};

/// What a signature computes, as one graph: calls are replaced by their functions' nodes, and `variables`, which has
/// the weight behind each variable's handle, become weights. Throws Error.
Graph freezeSignature(const Graph& whole, const SignaturePorts& ports, const std::map<ValueId, WeightPtr>& variables,
                      const Dialect* rules);

}  // namespace graphstep::tensorflow
