#pragma once

#include "passes/compare/verify.h"
#include "passes/jobs/analyze.h"

namespace graphstep {

/// A Verification whose step is one of `pass`, and is named in its message.
struct PassVerification : Verification {
    PassId pass;
};

/// Compares the end of the analysis with the model as it was opened. `inputs` are laid out as that takes them.
PassVerification verifyAnalysis(const Analysis& analysis, const std::vector<NamedTensor>& inputs,
                                const Tolerance& tolerance = {}, const Progress& progress = {});

}  // namespace graphstep
