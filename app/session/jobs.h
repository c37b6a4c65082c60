#pragma once

#include "app/session/remembered_state.h"
#include "app/window_options.h"
#include "views/state/edit.h"

// The work behind a Session. Each function reads only frozen data, so any thread may call it, and throws Error.

namespace graphstep {

/// What a run takes besides input files.
struct RunSetup {
    /// One in a subgraph changes only what is shown inside it.
    std::vector<std::pair<ValueAddress, Tensor>> overrides;
    std::optional<std::int64_t> memory;  ///< See RunOptions::cacheBytes.
};

/// All that makes the open model out of its file.
struct Draft {
    LoadOptions load;
    PassOptions options;  ///< As they are after the edits.
    std::vector<Edit> edits;
};

/// A draft carried out on the file as it is now.
struct AppliedDraft {
    Analysis analysis;
    /// The edits that could be made, each with the model from before it.
    std::vector<std::pair<Edit, std::shared_ptr<const Model>>> edits;
    InputFiles inputs;  ///< Those asked for, or else the remembered ones if they still fit.
    std::filesystem::path labelFile;
    ClassLabels labels;
    QStringList failedEdits;  ///< The others, each with its cause.
};

/// Where `asked` chooses no sizes, no layouts or nothing of Simplify, those of `left` are taken as far as they fit the
/// model.
Analysis analyzeAsLeft(const std::shared_ptr<const Model>& model, const PassOptions& asked, PassOptions left,
                       const Progress& progress);
AppliedDraft openAsLeft(const WindowOptions& options, const RememberedState& left, const Progress& progress);
AppliedDraft readDraft(const std::filesystem::path& path, const Draft& draft, const Progress& progress);

std::shared_ptr<const RunResult> runAnalysis(const Analysis& analysis, const InputFiles& inputs,
                                             const std::filesystem::path& sampleInputs, const RunSetup& setup,
                                             const Progress& progress);
/// Follows a run of the main graph into a subgraph.
SubgraphRun runInside(const RunResult& main, const SubgraphPath& path, const Ints& iterations, const RunSetup& setup,
                      const Progress& progress);

/// On the inputs that the user gave for runs, and otherwise on drawn ones.
Verdict verdictOn(const Analysis& analysis, const InputFiles& inputs, const Progress& progress);

}  // namespace graphstep
