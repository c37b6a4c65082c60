#pragma once

#include "passes/compare/side.h"

namespace graphstep {

/// How much a tensor of the second model resembles one of the first, judged from a few hundred elements.
struct Likeness {
    ValueId first;
    ValueId second;
    /// What turns the first's elements into the order of the second's: the one that fits best.
    LayoutChange arrangement;
    /// The typical difference as a share of the first's spread: 0 for a copy, about 1.4 for unrelated numbers.
    double distance = 0;
};

/// For each of `firsts`, the `most` nearest of those in `seconds` that hold as many elements, nearest first. Each
/// tensor is read once, so the cost does not depend on the runs' caches.
std::vector<std::vector<Likeness>> nearestTensors(const ComparedSide& first, const std::vector<ValueId>& firsts,
                                                  const ComparedSide& second, const std::vector<ValueId>& seconds,
                                                  std::size_t most, bool usualLayoutsOnly, const Progress& progress);

}  // namespace graphstep
