#pragma once

#include <cstddef>

namespace graphstep {

/// How deep branches, loops, functions and blocks may lie inside each other. Walks over this nesting may recurse.
constexpr int maxNesting = 64;
/// How many nodes all the uses of a file's functions or blocks may stand for.
constexpr std::size_t maxExpandedNodes = 500'000;

}  // namespace graphstep
