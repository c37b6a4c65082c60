#pragma once

#include "core/formats/model.h"

namespace graphstep {

bool looksLikeGraphDef(std::string_view bytes);
void readGraphDef(Model& model, const LoadOptions& options, const Progress& progress);
/// For a GraphDef that is the model's record or a part of it. Adds its metadata and warnings to the model.
Graph readGraphDefRecord(Model& model, const SharedBytes& record, const Progress& progress);
bool looksLikeSavedModel(std::string_view bytes);
/// One signature, frozen.
void readSavedModel(Model& model, const LoadOptions& options, const Progress& progress);
ExportReport writeGraphDef(const Model& model, const std::filesystem::path& path, bool preview,
                           const Progress& progress);

/// For TensorFlow's and Keras's other files and folders: what this one is and how to convert it, as a clause to follow
/// its name.
std::optional<std::string> whyNotAFrozenGraph(const std::filesystem::path& path, std::string_view bytes);

}  // namespace graphstep
