#pragma once

#include "app/session/jobs.h"
#include "passes/jobs/export.h"

namespace graphstep {

/// The command that writes the same file, quoted for a shell. Empty where there is none: in the middle of a pass, and
/// after most kinds of edit.
QString exportCommandLine(const ExportPlan& plan, const Draft& draft);

/// Also through a link or another spelling.
bool isSameFile(const std::filesystem::path& first, const std::filesystem::path& second);
/// The end of a file's name that says its format: ".onnx", "-symbol.json", ".graph.json".
QString formatSuffix(const QString& path);

}  // namespace graphstep
