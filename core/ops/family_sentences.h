#pragma once

#include <string_view>

namespace graphstep {

/// What the operators of a family do. Empty for an unknown family.
std::string_view familySentence(std::string_view family);

}  // namespace graphstep
