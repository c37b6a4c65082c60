#pragma once

#include "core/ir/weight.h"

#include <filesystem>
#include <map>

namespace graphstep::tensorflow {

/// The tensors of a SavedModel's `variables` folder, by their keys. They stay in their mapped files. Throws Error.
std::map<std::string, WeightPtr> readCheckpoint(const std::filesystem::path& savedModel);

}  // namespace graphstep::tensorflow
