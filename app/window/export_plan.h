#pragma once

#include "app/session/jobs.h"

namespace graphstep {

/// What an export is to write. Frozen, so that a job can hold it.
struct ExportPlan {
    Analysis analysis;
    Revision revision;  ///< Null for the model as it was opened and edited.
    CutMarks cut;
    /// The values that the user gave to symbols stay out of the file. Only for the end of a pass.
    bool leavesSymbolsOpen = false;
    std::filesystem::path path;

    /// Throws Error.
    Model model(const Progress& progress) const;
    /// Which of the user's sizes go into the file.
    std::vector<std::string> sizeNotes() const;
    /// The command that writes the same file, quoted for a shell. Empty where there is none: in the middle of a pass,
    /// and after most kinds of edit.
    QString commandLine(const Draft& draft) const;
};

/// Also through a link or another spelling.
bool isSameFile(const std::filesystem::path& first, const std::filesystem::path& second);
/// The end of a file's name that says its format: ".onnx", "-symbol.json", ".graph.json".
QString formatSuffix(const QString& path);

}  // namespace graphstep
