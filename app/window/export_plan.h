#pragma once

#include "views/state/document.h"

namespace graphstep {

/// What an export is to write. Frozen, so that a job can hold it.
struct ExportPlan {
    Analysis analysis;
    Revision revision;  ///< Null for the model as it was opened and edited.
    CutMarks cut;
    std::filesystem::path path;

    /// Throws Error.
    Model model() const;
    /// The command that writes the same file, quoted for a shell. Empty in the middle of a pass, where there is none.
    QString commandLine(const LoadOptions& load) const;
};

/// The end of a file's name that says its format: ".onnx", "-symbol.json", ".graph.json".
QString formatSuffix(const QString& path);

}  // namespace graphstep
