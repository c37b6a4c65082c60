#pragma once

#include "passes/compare/diff.h"
#include "passes/jobs/analyze.h"

namespace graphstep {

struct CompareRequest {
    /// Those that the user gave, laid out as the model was written. Nothing compares only the graphs.
    std::optional<std::vector<NamedTensor>> inputs;
    Tolerance tolerance;
    Matching matching = Matching::Automatic;
    bool wantsReproducer = true;
};

/// A model, as written, against another file. Ids of the first side are the model's own.
struct ModelComparison {
    GraphPtr graph;
    GraphPtr second;  ///< Null for saved tensors.
    std::vector<GraphChange> changes;
    std::string unchangedText;  ///< What to say if there are none.

    std::optional<NumericDiff> numbers;
    CompletedInputs inputs;
    /// The nodes where the two diverge, or why they cannot stand alone.
    std::optional<Reproducer> reproducer;
    std::string noReproducer;
};

/// What keeps the numbers from being compared is not thrown, but is their `obstacle`.
ModelComparison compareModel(const Analysis& analysis, const DiffTarget& target, CompareRequest request,
                             const Progress& progress = {});

}  // namespace graphstep
