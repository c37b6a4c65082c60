#pragma once

#include "core/ir/graph.h"

#include <filesystem>

namespace graphstep {

/// Files that hold a run's inputs.
struct InputFiles {
    std::filesystem::path archive;                                     ///< --inputs
    std::vector<std::pair<std::string, std::filesystem::path>> named;  ///< --input NAME=FILE
};

/// The tensors that --inputs and --input name. Throws Error, naming the file.
std::vector<NamedTensor> readInputs(const InputFiles& files, const Graph& graph);

}  // namespace graphstep
