#pragma once

// Outputs are what a caller sees, so they are paired more strictly than the tensors inside.

#include "passes/compare/diff.h"
#include "passes/compare/side.h"

namespace graphstep {

struct OutputPair {
    ValueId first;
    ValueId second;
    TensorDifference::Match match = TensorDifference::Match::Name;
};

struct OutputPairs {
    std::vector<OutputPair> pairs;
    /// The outputs of each model that are left over. Empty unless both ran to the end.
    std::vector<ValueId> onlyFirst;
    std::vector<ValueId> onlySecond;
};

/// By name. Those that have no namesake go with the nearest in value if `byValue` or if their numbers differ, and
/// otherwise in order.
OutputPairs pairOutputs(const ComparedSide& first, const ComparedSide& second, bool byValue, const Progress& progress);

/// The ways in which the other side may lay out an output and still give the same one. The first is no change.
/// `inputChanges` are those that its inputs needed.
std::vector<LayoutChange> changesOfOutput(int rank, const Layout& own, const Layout& others,
                                          const std::vector<LayoutChange>& inputChanges = {});

/// compareUnderChanges(), which also tells if a differing output holds the same values in another axis order.
TensorDifference compareOutputs(const Tensor& actual, const Tensor& expected, const Tolerance& tolerance,
                                const std::vector<LayoutChange>& changes);

}  // namespace graphstep
