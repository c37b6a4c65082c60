#pragma once

#include "core/formats/model.h"

namespace graphstep {

/// An archive that torch.export.save wrote.
bool looksLikeExportedProgram(std::string_view bytes);
void readExportedProgram(Model& model, const LoadOptions& options, const Progress& progress);
const Dialect& pytorchDialect();

}  // namespace graphstep
