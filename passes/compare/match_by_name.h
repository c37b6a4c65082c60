#pragma once

#include "passes/compare/output_pairs.h"

namespace graphstep {

/// Whether the graphs have one dialect and share most of their tensors' names.
bool namesCorrespond(const Graph& first, const Graph& second);

/// Compares the outputs, and the tensors of the same name. Fills in `tensors` and `divergence`.
///
/// An exporter numbers its tensors, and a rewrite may reorder or rescale one that keeps its name. Unless `strict`, a
/// namesake that differs is therefore only noted if the tensors computed from it agree again.
NumericDiff matchByName(const ComparedSide& first, const ComparedSide& second, const std::vector<OutputPair>& outputs,
                        const std::vector<LayoutChange>& inputChanges, bool strict, const Tolerance& tolerance,
                        const Progress& progress);

/// The same against saved tensors. Also fills in `unmatchedSaved`.
NumericDiff matchSaved(const ComparedSide& first, const std::vector<NamedTensor>& saved, const Tolerance& tolerance,
                       const Progress& progress);

/// For each value index of `graph`, the saved tensor of its name, or null.
std::vector<const NamedTensor*> savedNamesakes(const Graph& graph, const std::vector<NamedTensor>& saved);

}  // namespace graphstep
