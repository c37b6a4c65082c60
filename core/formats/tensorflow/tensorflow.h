#pragma once

#include "core/formats/model.h"

namespace graphstep {

bool looksLikeGraphDef(std::string_view bytes);
void readGraphDef(Model& model, const LoadOptions& options, const Progress& progress);
ExportReport writeGraphDef(const Model& model, const std::filesystem::path& path, bool preview,
                           const Progress& progress);

/// For TensorFlow's and Keras's other files and folders: what this one is and how to convert it, as a clause to follow
/// its name.
std::optional<std::string> whyNotAFrozenGraph(const std::filesystem::path& path, std::string_view bytes);

}  // namespace graphstep
