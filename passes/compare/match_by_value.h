#pragma once

#include "passes/compare/output_pairs.h"

namespace graphstep {

/// Compares two runs whose names say nothing about each other. Fills in `tensors` and `divergence`.
///
/// A converter fuses and splits operators, so many tensors have no counterpart and that is no fault. Those that agree
/// are found by value. Only between the last of them and an output that does not agree are others paired, first with
/// what they resemble and then with what lies as many layers deep.
NumericDiff matchByValue(const ComparedSide& first, const ComparedSide& second, const std::vector<OutputPair>& outputs,
                         const std::vector<LayoutChange>& inputChanges, const Tolerance& tolerance,
                         const Progress& progress);

}  // namespace graphstep
