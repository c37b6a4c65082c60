#pragma once

#include "core/formats/model.h"

namespace graphstep {

/// Reads the graph JSON in `model.record`, of NNVM, TVM or MXNet, and its parameter file.
void readNnvm(Model& model, const LoadOptions& options, const Progress& progress);
/// Writes a graph of either dialect, and beside it the weights that are at hand.
ExportReport writeNnvm(const Model& model, const std::filesystem::path& path, bool preview, const Progress& progress);

/// The key in Model::metadata of the parameter file that was read.
constexpr const char* weightFileKey = "Weights";
/// The Source::type of a variable, and of an array in the parameter file that no variable names.
constexpr const char* variableType = "null";
constexpr const char* looseArrayType = "array";
/// Keys in Source::metadata: `arg` or `aux`, and the name of a variable that is one of a node's control dependencies.
constexpr const char* arrayKindKey = "saved as";
constexpr const char* afterVariableKey = "after the variable";

}  // namespace graphstep
