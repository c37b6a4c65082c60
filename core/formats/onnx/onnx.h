#pragma once

#include "core/formats/model.h"

namespace graphstep {

/// True for the beginning of a model too, so that a truncated one is reported as that.
bool looksLikeOnnx(std::string_view bytes);
void readOnnx(Model& model, const LoadOptions& options, const Progress& progress);
ExportReport writeOnnx(const Model& model, const std::filesystem::path& path, bool preview, const Progress& progress);

}  // namespace graphstep
