#pragma once

#include "passes/inputs/image_input.h"

namespace graphstep {

/// An ImageDecoder. It needs no display, and runs on any thread.
Pixels decodeImage(const std::filesystem::path& path, std::int64_t width, std::int64_t height, bool crops);

}  // namespace graphstep
