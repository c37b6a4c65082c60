#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace graphstep {

// Each gives a clause to follow the file's name.

/// What a file that no format recognizes seems to be, and what to open instead.
std::string whyNotAModel(const std::filesystem::path& path, std::string_view bytes);
/// If a file of weights or inputs is plainly something else.
std::optional<std::string> whyNotTensors(std::string_view bytes);
/// If a download or a checkout left a pointer or a page in the file's place. Safe to ask of raw data.
std::optional<std::string> whyOnlyAStandIn(std::string_view bytes);
/// To follow the reason why a file cannot be read, if its end was never written. Otherwise empty.
std::string_view downloadHint(std::string_view bytes);

}  // namespace graphstep
