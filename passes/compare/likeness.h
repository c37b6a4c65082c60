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

/// Closer than this, two tensors are taken for the same one with an error.
constexpr double resemblingDistance = 0.5;

/// For each of `firsts`, the `most` nearest of those in `seconds` that hold as many elements, nearest first. Each
/// tensor is read once, so the cost does not depend on the runs' caches. Among many tensors of one size, only a
/// fixed number are tried for each: those with a similar checksum, and those at a similar place in the order given.
std::vector<std::vector<Likeness>> nearestTensors(const ComparedSide& first, const std::vector<ValueId>& firsts,
                                                  const ComparedSide& second, const std::vector<ValueId>& seconds,
                                                  std::size_t most, bool usualLayoutsOnly, const Progress& progress);

/// All in one list, the nearest first. Between unrelated tensors the distance is noise, so those stay in the order
/// computed.
std::vector<Likeness> nearestFirst(const std::vector<std::vector<Likeness>>& candidates);

}  // namespace graphstep
