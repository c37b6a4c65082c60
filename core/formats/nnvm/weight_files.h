#pragma once

#include "core/formats/nnvm/params_io.h"

namespace graphstep {

/// Reads MXNet's or TVM's parameter file, an .npz or a .safetensors, told apart by content. Throws Error, naming it.
std::vector<NamedWeight> readWeightFile(const std::filesystem::path& path);

/// The parameter files beside a graph file that bear one of the usual names for it, sorted.
std::vector<std::filesystem::path> usualWeightFiles(const std::filesystem::path& graphFile);
/// The folder's only parameter file, unless it has the usual name for another graph there. Otherwise empty.
std::filesystem::path loneWeightFile(const std::filesystem::path& graphFile);
/// Where an export puts its weights. A checkpoint keeps the epoch of `original`, the file that they were read from.
std::filesystem::path weightFileFor(const std::filesystem::path& graphFile, const std::filesystem::path& original);

}  // namespace graphstep
