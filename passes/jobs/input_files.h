#pragma once

#include "core/ir/graph.h"
#include "passes/inputs/image_input.h"

#include <filesystem>
#include <map>

namespace graphstep {

/// Where a run's inputs come from.
struct InputFiles {
    std::filesystem::path archive;                                     ///< --inputs
    std::vector<std::pair<std::string, std::filesystem::path>> named;  ///< --input NAME=FILE
    /// For the files that are pictures, by input. The entry with no name is for all others.
    std::map<std::string, Preprocessing> preprocessing;
    std::map<std::string, std::string> typed;  ///< Elements as text, by input.
    ImageDecoder decodeImage = nullptr;

    bool empty() const { return archive.empty() && named.empty() && typed.empty(); }
    bool hasImages() const;
    bool operator==(const InputFiles&) const = default;
};

/// If the archive is a folder, one InputFiles for each tensor file or picture in it, by name. Otherwise none. Throws
/// Error if the folder has no such file.
std::vector<InputFiles> samplesOf(const InputFiles& files);

/// The tensors that --inputs and --input name. Throws Error, naming the file.
std::vector<NamedTensor> readInputs(const InputFiles& files, const Graph& graph);

}  // namespace graphstep
