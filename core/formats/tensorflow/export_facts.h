#pragma once

#include "core/ir/topology.h"

// What TensorFlow wants to be told about a graph that was changed, worked out from the graph as it is now.

namespace graphstep::tensorflow {

/// Unique names, of the characters that TensorFlow allows. Inputs and outputs are the last to lose theirs.
struct FileNames {
    explicit FileNames(const Graph& graph);

    Strings nodes;    ///< By node index.
    Strings tensors;  ///< By value index, as a node's input spells them.
};

/// The element type of each value, by index. A new constant that is a node's parameter gets the integer type that the
/// node declares.
std::vector<DType> typesInFile(const Graph& graph, const Topology& topology);

/// A constant that is read inside a TensorFlow 1 loop must wait for a node in that loop. This has such a node for each
/// weight that needs one, by value index. Throws Error, naming the node, if the graph starts or ends inside a loop.
std::vector<NodeId> loopAnchors(const Graph& graph, const Topology& topology);

}  // namespace graphstep::tensorflow
