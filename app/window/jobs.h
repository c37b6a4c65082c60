#pragma once

#include "app/window_options.h"
#include "views/state/document.h"

// The work behind a Session. Each function reads only frozen data, so any thread may call it, and throws Error.

namespace graphstep {

/// What a run takes besides input files.
struct RunSetup {
    std::vector<NamedTensor> tensors;  ///< For the inputs that no file gives.
    std::vector<std::pair<ValueId, Tensor>> overrides;
    std::optional<std::int64_t> memory;  ///< See RunOptions::cacheBytes.
};

/// Runs both passes. InferShape's history is taken from `earlier` if it would come out the same.
Analysis analyseModel(std::shared_ptr<const Model> model, PassOptions options, const Analysis& earlier,
                      const Progress& progress);

std::shared_ptr<const RunResult> runAnalysis(const Analysis& analysis, const InputFiles& inputs,
                                             const std::filesystem::path& sampleInputs, const RunSetup& setup,
                                             const Progress& progress);

/// Whether CorrectLayout left a graph that differs from the original.
bool changesGraph(const History& layouts);
Verdict verifyAnalysis(const Analysis& analysis, const Progress& progress);

}  // namespace graphstep
