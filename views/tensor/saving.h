#pragma once

#include "core/base/progress.h"
#include "views/tensor/colour_scale.h"

#include <filesystem>

// Each of these may take long and throws Error, which leaves the file as it was.

namespace graphstep {

/// Some consecutive planes, as they are being looked at.
struct ShownPlanes {
    Planes planes;
    ColourScale scale;
    std::int64_t first = 0;
    std::int64_t count = 1;
    bool asImage = false;
};

/// The whole tensor, with a line for each run of its last axis. Strings are quoted, and one that a spreadsheet would
/// take for a formula gets an apostrophe in front.
void saveCsv(const std::filesystem::path& path, const Tensor& tensor, const Progress& progress);
/// Small planes are enlarged by a whole factor, and very large ones sampled.
void savePng(const std::filesystem::path& path, const ShownPlanes& shown, const Progress& progress);

}  // namespace graphstep
