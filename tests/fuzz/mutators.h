#pragma once

#include <random>
#include <string>

namespace graphstep::fuzz {

using Random = std::minstd_rand;

/// Each changes one part of a file and keeps the syntax around it intact, which a change of bytes seldom does. What is
/// not in that syntax comes back as it is.
std::string mutateJson(const std::string& text, Random& random);
std::string mutateProtobuf(const std::string& bytes, Random& random);
/// Overwrites one aligned number, for formats made of offsets and counts.
std::string mutateNumber(const std::string& bytes, Random& random);

}  // namespace graphstep::fuzz
