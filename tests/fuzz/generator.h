#pragma once

#include "core/formats/model.h"

namespace graphstep::fuzz {

/// Reads any bytes as a recipe for a model of up to three nodes, each spelled for one binding row. Far more of these
/// reach a shape rule or a kernel than of mutated files.
Model modelOfRecipe(std::string_view recipe);

/// For each row of each dialect, the one-node recipe that got furthest in so many seeded attempts.
const Strings& recipeForEachRow(int attempts);

}  // namespace graphstep::fuzz
