#pragma once

#include "core/base/progress.h"
#include "core/ir/graph.h"

#include <map>

namespace graphstep {
class Dialect;
}

namespace graphstep::tensorflow {

/// The key, among a node's metadata, of the name under which a function waits for it.
constexpr std::string_view controlResultKey = "control result";

struct LibraryFunction {
    std::string_view record;
    std::string_view signature;
};

/// What the main graph and the functions of one file share.
struct ReadContext {
    struct Instance {
        GraphPtr graph;
        std::size_t expandedNodes = 0;
        int nesting = 0;
    };

    SharedBytes file;
    const Progress& progress;
    const Dialect* rules = nullptr;
    std::int64_t producerVersion = 0;
    std::map<std::string_view, LibraryFunction> functions;
    /// By name and the attributes that the body depends on. One without a graph is being read.
    std::map<std::string, Instance> instances;
    std::size_t expandedNodes = 0;
    std::size_t expandedBytes = 0;
    std::size_t unnamedOutputs = 0;
    std::vector<std::string> warnings;
};

/// By name.
std::map<std::string_view, LibraryFunction> functionsIn(std::string_view library);

/// Its Placeholders are its inputs, and its outputs are those of unreadOutputs().
Graph readMainGraph(ReadContext& reading);

/// A GraphDef names no outputs. These are the results of the nodes that no other needs, but for spare constants.
std::vector<ValueId> unreadOutputs(const Graph& graph);

}  // namespace graphstep::tensorflow
