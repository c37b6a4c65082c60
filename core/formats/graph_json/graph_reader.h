#pragma once

#include "core/formats/graph_json/json.h"
#include "core/formats/model.h"

namespace graphstep::graph_json {

/// What all the graphs of one file share while it is read.
struct ReadContext {
    const Json& root;
    const Model& model;
    const Progress& progress;
    /// The tensors of the weights file, or why there are none.
    std::map<std::string, Tensor, std::less<>> tensors;
    std::string whyNoTensors;
    int missingWeights = 0;
    std::map<std::string, GraphPtr> functions;
    std::size_t unnamedOutputs = 0;
};

/// The main graph with all that is nested in it, bound.
Graph readMainGraph(ReadContext& reading);
/// From `dtype`, `shape`, and either `data` or the weights file.
WeightPtr readWeight(ReadContext& reading, const Json& entry);
/// The version of a node that names none.
int usualVersion(const Source& source, const Graph& graph, const Model& model);

}  // namespace graphstep::graph_json
