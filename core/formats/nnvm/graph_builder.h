#pragma once

#include "core/base/progress.h"
#include "core/formats/nnvm/symbol_json.h"
#include "core/ir/graph.h"

namespace graphstep {

class Dialect;

/// mxnet or nnvm, by the file's marks or else by which of the two knows more of its operators.
std::string dialectOf(const SymbolJson& json);
/// A bound graph in which every variable is still an input. Throws Error, naming the node.
Graph graphOf(const SymbolJson& json, const Dialect* rules, Strings& warnings, const Progress& progress);

}  // namespace graphstep
