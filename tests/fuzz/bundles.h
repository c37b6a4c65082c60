#pragma once

#include "core/ir/attribute.h"

#include <filesystem>

// A fuzzer changes one string, so the files of a model that has several are joined in a way that the mutators keep.

namespace graphstep::fuzz {

/// The index of the weights on one line, then the program.
Strings programSeeds();
/// Returns the .pt2 file.
std::filesystem::path writeProgram(std::string_view bundle, const std::filesystem::path& folder);

/// A message with the model, the checkpoint's data and its index.
Strings savedModelSeeds();
/// Returns the saved_model.pb.
std::filesystem::path writeSavedModel(std::string_view bundle, const std::filesystem::path& folder);

Strings textGraphSeeds();
/// Zip and gzip files of models, and whole .pt2 archives.
Strings containerSeeds(const std::filesystem::path& folder);

}  // namespace graphstep::fuzz
