#pragma once

#include "passes/accuracy/accuracy.h"
#include "passes/jobs/analyze.h"
#include "passes/jobs/input_files.h"

namespace graphstep {

struct CompareRequest {
    /// Those that the user gave, laid out as the model was written. Nothing compares only the graphs.
    std::optional<std::vector<NamedTensor>> inputs;
    Tolerance tolerance;
    Matching matching = Matching::Automatic;
    bool wantsReproducer = true;
    /// Measures the layers of models that differ, even if the second has the first's precision.
    bool wantsLayers = false;
    /// If there are any, they take the place of `inputs`.
    std::vector<InputFiles> samples;
    std::optional<std::int64_t> cacheBytes;  ///< As in RunOptions.
};

/// A model, as written, against another file. Ids of the first side are the model's own.
struct ModelComparison {
    GraphPtr graph;
    GraphPtr second;  ///< Null for saved tensors.
    std::vector<GraphChange> changes;
    std::string unchangedText;  ///< What to say if there are none.

    /// These three are of the first sample that does not agree, or else of the first.
    std::optional<NumericDiff> numbers;
    CompletedInputs inputs;
    std::string sample;  ///< Its file's name, if there was a folder.
    /// The nodes where the two diverge, or why they cannot stand alone.
    std::optional<Reproducer> reproducer;
    std::string noReproducer;

    std::optional<Accuracy> accuracy;
    /// The second model has a lower precision, so `accuracy` says more than the first divergence does.
    bool leadsWithAccuracy = false;
};

/// What keeps the numbers from being compared is not thrown, but is their `obstacle`.
ModelComparison compareModel(const Analysis& analysis, const DiffTarget& target, const CompareRequest& request,
                             const Progress& progress = {});

/// Which sample `numbers` are of, as a sentence.
std::string sampleText(const ModelComparison& comparison);

/// The second model with some layers kept in float, and how close that is to the first.
struct MixedComparison {
    std::vector<LayerId> kept;  ///< See layersToKeep().
    Model model;
    Accuracy accuracy;
};

/// `comparison` has an accuracy, and came from `target` and `request`. Throws Error.
MixedComparison keepInFloat(const ModelComparison& comparison, const DiffTarget& target, const CompareRequest& request,
                            const std::vector<LayerId>& chosen, const Progress& progress = {});

}  // namespace graphstep
