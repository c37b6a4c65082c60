#pragma once

#include "core/ir/graph.h"

#include <string>
#include <vector>

namespace graphstep {

class Inference;

/// A sentence for each rule of its format that a node breaks although its meaning is plain: an element type that the
/// operator does not take, or an attribute of another operator set version. `facts` holds the node's ports.
std::vector<std::string> violationsOf(const Node& node, Inference& facts);

}  // namespace graphstep
