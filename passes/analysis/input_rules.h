#pragma once

#include "core/ir/history.h"

namespace graphstep {

/// Something that the inputs' sizes must satisfy for the model to work.
struct InputRule {
    /// "height must be a multiple of 8", "view (Reshape) fixes batch at 1", or an assumption that could not be solved.
    std::string text;
    /// The assumptions that it stands for, as indices into the history's. The first says the most.
    std::vector<std::size_t> assumptions;
    NodeId node;  ///< That of the first.
    /// Set if it allows one size only, apart from those that a broadcast repeats. freeSymbol() may have the edit that
    /// lifts it.
    std::optional<std::pair<std::string, std::int64_t>> fixes;
};

/// InferShape's assumptions up to a step, without repeats. All that are about one symbol are solved together, exactly.
std::vector<InputRule> inputRules(const Revision& inferred);

}  // namespace graphstep
