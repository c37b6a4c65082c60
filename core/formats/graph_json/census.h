#pragma once

#include "core/formats/graph_json/json.h"

namespace graphstep::graph_json {

/// The entry of the file's "blocks" or "functions" that `name` names. Throws Error, listing those that there are.
const Json& definitionOf(const Json& root, const char* section, const Json& name);

/// Counts what the file's blocks and functions stand for without building them. Throws Error if one uses itself, or if
/// they nest or expand past the limits.
void requireModestExpansion(const Json& root);

}  // namespace graphstep::graph_json
