#pragma once

#include "app/window_options.h"

namespace graphstep {

/// The tensors that --inputs and --input name. Throws Error, naming the file.
std::vector<NamedTensor> readInputs(const InputFiles& files, const Graph& graph);

}  // namespace graphstep
