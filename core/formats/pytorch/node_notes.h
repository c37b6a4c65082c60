#pragma once

#include "core/formats/graph_json/json.h"
#include "core/ir/source.h"

namespace graphstep::pytorch {

using graph_json::Json;

/// Where a node came from in the Python code.
struct NodeNotes {
    explicit NodeNotes(const Json& node);

    /// The modules that hold it, outermost first.
    Strings scope;
    /// Its source line, and its module's name and class.
    Metadata metadata;
};

}  // namespace graphstep::pytorch
