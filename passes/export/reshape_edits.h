#pragma once

#include "core/base/progress.h"
#include "core/ir/history.h"

namespace graphstep {

/// A symbol that the model allows at one size only.
struct FrozenSymbol {
    std::string name;
    std::int64_t size = 0;

    Dim substitutedIn(const Dim& dim) const;
};

struct ReshapeEdit {
    NodeId node;
    Ints target;
    /// The first axis passes through whole, and is not merged with others or split.
    bool keepsFirstAxis = false;
};

/// New targets for the Reshapes that freeze the symbol. Each edit can reveal the next one, so one sweep carries the new
/// shapes forward and edits each Reshape as it is met.
std::vector<ReshapeEdit> reshapeEditsFor(const Revision& inferred, const FrozenSymbol& symbol,
                                         const Progress& progress);

}  // namespace graphstep
