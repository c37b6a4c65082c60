#pragma once

#include "core/formats/model.h"
#include "passes/infer_shape.h"

namespace graphstep {

struct FreedModel {
    Model model;
    /// One for each node changed: "view (Reshape): the target (1, -1) becomes (0, -1)".
    std::vector<std::string> edits;
};

/// Lifts a frozen size, such as a batch that an exporter wrote into Reshapes as a number. It changes their targets so
/// that they follow the symbol, and mean what they did at the frozen size. Nothing unless InferShape confirms that the
/// symbol is then free and that there is no new conflict.
std::optional<FreedModel> freeSymbol(const Model& model, const std::string& symbol, InferOptions options = {},
                                     const Progress& progress = {});

}  // namespace graphstep
