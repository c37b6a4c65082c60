#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace graphstep {

/// What a file that no format recognises seems to be, and what to open instead. A clause to follow its name.
std::string whyNotAModel(const std::filesystem::path& path, std::string_view bytes);

}  // namespace graphstep
