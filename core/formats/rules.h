#pragma once

#include "core/formats/model.h"

namespace graphstep {

/// The model with more shape rules, and with every node bound anew, in regions too. `text` is JSON with an `operators`
/// object; a rule replaces an earlier one for the same operator. Throws Error with the place in the text.
Model withRules(Model model, std::string_view text);

/// Changes only Model::rules and Model::rulesText, for a model whose graph is yet to be built.
void addRules(Model& model, std::string_view text);

}  // namespace graphstep
