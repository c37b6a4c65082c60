#pragma once

#include "core/runtime/executor.h"

namespace graphstep {

struct InputLink {
    ValueId first;
    ValueId second;
    bool guessed = false;  ///< Nothing but their order links them.
};

struct SecondInputs {
    std::vector<NamedTensor> tensors;
    /// What had to be done or assumed to get them, for people.
    std::vector<std::string> notes;
    std::vector<LayoutChange> changes;  ///< Those that any input needed.
    bool startsInside = false;          ///< The second model is a part that was cut out of the first.
    /// layoutsAsWritten() of each model.
    std::vector<Layout> firstLayouts;
    std::vector<Layout> secondLayouts;
    std::vector<InputLink> links;
};

/// The inputs of `first`'s run, under the names, in the layouts and with the quantization that `second` takes.
/// Throws Error if one of `second`'s has no counterpart, or if there are too many.
SecondInputs sameInputsFor(const GraphPtr& second, Executor& first, const Progress& progress);

}  // namespace graphstep
