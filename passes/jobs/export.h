#pragma once

#include "passes/jobs/analyze.h"

namespace graphstep {

/// What an export is to write.
struct ExportPlan {
    Analysis analysis;
    PassId pass;  ///< None for the model as it was opened and edited.
    StepId step;  ///< None for the end of the pass.
    /// The tensors at which a subgraph is cut out. Both are empty for the whole model.
    std::vector<ValueId> from;
    std::vector<ValueId> until;
    /// The values that the user gave to symbols stay out of the file. Only for the end of a pass.
    bool leavesSymbolsOpen = false;
    std::filesystem::path path;

    bool cuts() const { return !from.empty() || !until.empty(); }
    Model model(const Progress& progress = {}) const;
    /// Which of the user's sizes go into the file.
    Strings sizeNotes() const;
};

/// As exportModel(), but converts the model first if the path's suffix names another format. The conversion is
/// verified, and a mismatch is an Error.
ExportReport exportConverting(const Model& model, const std::filesystem::path& path, const Progress& progress = {});
/// As previewExport(), for that. It verifies nothing.
Strings previewConverting(const Model& model, const std::filesystem::path& path, const Progress& progress = {});

/// Whether writing the model there needs the types and shapes that .graph.json leaves to inference.
bool exportNeedsShapes(const Model& model, const std::filesystem::path& path);

}  // namespace graphstep
