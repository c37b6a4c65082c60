#pragma once

#include "core/base/progress.h"
#include "core/formats/io/wire.h"
#include "core/ir/graph.h"

#include <map>
#include <set>

namespace graphstep::tensorflow {

/// What the main graph and the functions of one export share.
struct Writing {
    const Progress& progress;
    /// Weights that we made are not computed.
    bool preview = false;
    /// The file whose library the export keeps. Empty if there is none.
    SharedBytes original;
    std::set<std::string> functionNames;
    /// Functions that the library lacks. The names are by graph, and by the bytes of the rest of the definition.
    wire::Message newFunctions;
    std::map<const Graph*, std::string> nameOfGraph;
    std::map<std::string, std::string> nameOfDefinition;
    /// Inputs and outputs that could not keep their names, in words.
    Strings renamed;
};

/// The GraphDef's nodes and our notes. Throws Error, naming the node, for what TensorFlow cannot spell.
wire::Message writeMainGraph(Writing& writing, const Graph& graph);

}  // namespace graphstep::tensorflow
