#pragma once

#include "core/formats/model.h"

namespace graphstep {

bool looksLikeTflite(std::string_view bytes);
void readTflite(Model& model, const LoadOptions& options, const Progress& progress);
ExportReport writeTflite(const Model& model, const std::filesystem::path& path, bool preview, const Progress& progress);
/// The file without its operators and weights: a small one, from which an export can still take the description,
/// the metadata, the signatures and the associated files.
SharedBytes tfliteEnvelope(const SharedBytes& file);

}  // namespace graphstep
