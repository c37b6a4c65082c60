#pragma once

#include "passes/compare/verify.h"
#include "passes/jobs/analyze.h"

namespace graphstep {

/// A Verification whose step is one of `pass`, and is named in its message.
struct PassVerification : Verification {
    PassId pass;
    /// If Simplify is at fault, the Rewrite::key() of the first rewrite after which the graphs differ.
    std::string rewrite;
    /// The values of the open sizes in each run on drawn inputs, if Simplify ran.
    std::vector<SymbolSizes> sizes;
};

/// Compares the end of the analysis with the model as it was opened. `inputs` are laid out as that takes them, and the
/// others are drawn. After Simplify, open sizes are tried at two values.
PassVerification verifyAnalysis(const Analysis& analysis, const std::vector<NamedTensor>& inputs,
                                const Tolerance& tolerance = {}, const Progress& progress = {});
/// The same, but a model for which no inputs can be drawn, as for lack of memory, is unverified and no Error.
PassVerification verifyOrSayWhy(const Analysis& analysis, const std::vector<NamedTensor>& inputs,
                                const Tolerance& tolerance = {}, const Progress& progress = {});

}  // namespace graphstep
