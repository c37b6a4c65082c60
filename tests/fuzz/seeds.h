#pragma once

#include "core/formats/model.h"

namespace graphstep::fuzz {

/// Hand-written graphs with what no one-node model has: control flow, functions, blocks and rules.
Strings describedSeeds();
/// The described graphs and the models of recipeForEachRow() that are of these dialects, exported in their own format.
/// With no dialects, all of them as .graph.json.
Strings exportedSeeds(const Strings& dialects, int attempts, const std::filesystem::path& folder);
/// Small files of each tensor and parameter format.
Strings tensorSeeds(const std::filesystem::path& folder);
Strings expressionSeeds();

void writeFile(const std::filesystem::path& path, std::string_view bytes);

}  // namespace graphstep::fuzz
