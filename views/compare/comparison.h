#pragma once

#include "passes/compare/diff.h"
#include "views/state/document.h"

namespace graphstep {

/// The open model, as written, against another file. Ids of the first side are the model's own.
struct ModelComparison {
    GraphPtr graph;
    bool againstModel = false;   ///< Otherwise against saved tensors.
    bool acrossFormats = false;  ///< Then nodes have nothing in common, and there are no changes.
    std::vector<GraphChange> changes;
    std::string unchangedText;  ///< What to say if there are none.
    /// For each change, where it is in the open model. An added node is at the tensor that it branches off.
    std::vector<Selection> places;

    std::optional<NumericDiff> numbers;  ///< None while the model has not run.
    std::vector<std::string> drawnInputs;
    /// The nodes where the two part, or why they cannot stand alone.
    std::optional<Reproducer> reproducer;
    std::string noReproducer;
};

/// Takes from `run`, which may be null, the inputs that the user gave; DiffTarget chooses the others. Reads only frozen
/// data, so any thread may call it. Throws Error if the other file cannot be read.
ModelComparison compareWithFile(const Analysis& analysis, const RunResult* run, const std::filesystem::path& other,
                                const LoadOptions& load, const Progress& progress);

/// The largest error of a tensor. Infinite where the two differ in a way that has no size, such as their shapes.
double errorOf(const TensorDifference& tensor);

}  // namespace graphstep
