#pragma once

#include "passes/jobs/compare.h"
#include "views/state/document.h"

namespace graphstep {

/// A ModelComparison with what the window adds to it.
struct ShownComparison : ModelComparison {
    bool acrossFormats = false;  ///< Then nodes have nothing in common, and no changes are listed.
    /// For each change, where it is in the open model. An added node is at the tensor that it branches off.
    std::vector<Selection> places;
};

/// Takes from `run` the inputs that the user gave. Without a run, only the graphs are compared. Reads only frozen data,
/// so any thread may call it. Throws Error if the other file cannot be read.
ShownComparison compareWithFile(const Analysis& analysis, const RunResult* run, const std::filesystem::path& other,
                                const LoadOptions& load, const Progress& progress);

/// The largest error of a tensor. Infinite where the two differ in a way that has no size, such as their shapes.
double errorOf(const TensorDifference& tensor);

}  // namespace graphstep
