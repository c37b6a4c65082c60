#pragma once

#include "core/formats/model.h"

namespace graphstep {

/// The version of the format that is read and written.
constexpr std::int64_t graphJsonVersion = 1;

bool isGraphJsonPath(const std::filesystem::path& path);
/// Where the weights of `net.graph.json` usually are: `net` and the ending.
std::filesystem::path besideGraphJson(const std::filesystem::path& path, std::string_view ending = ".safetensors");

bool looksLikeGraphJson(std::string_view bytes);
void readGraphJson(Model& model, const LoadOptions& options, const Progress& progress);
ExportReport writeGraphJson(const Model& model, const std::filesystem::path& path, bool preview,
                            const Progress& progress);

}  // namespace graphstep
