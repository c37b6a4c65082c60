#pragma once

#include "core/formats/model.h"
#include "passes/infer_shape.h"

namespace graphstep {

struct FreedModel {
    Model model;
    /// One for each node changed: "view (Reshape): the target (1, -1) becomes (0, -1)".
    std::vector<std::string> edits;
    /// A sentence on how the result was checked. Empty if it has not been.
    std::string check;
};

/// Lifts a frozen size, such as a batch that an exporter wrote into Reshapes as a number. It changes their targets so
/// that they follow the symbol, and mean what they did at the frozen size. Nothing unless InferShape confirms that the
/// symbol is then free and that there is no new conflict.
///
/// The result is then run on a batch, and the original on the batch's samples one by one. Throws Error with the cause
/// if they differ or cannot be run.
std::optional<FreedModel> freeSymbol(const Model& model, const std::string& symbol, InferOptions options = {},
                                     const Progress& progress = {});

/// The same for a report that must stay quick: only a tiny model is run, and any other comes back unchecked.
std::optional<FreedModel> previewFreeing(const Model& model, const std::string& symbol, InferOptions options = {},
                                         const Progress& progress = {});

/// What `graphstep export --free` would do about the symbol, as far as previewFreeing() tells. May be empty.
std::string freeingAdvice(const Model& model, const std::string& symbol, const InferOptions& options = {});

}  // namespace graphstep
