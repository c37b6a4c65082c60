#pragma once

#include "core/ir/history.h"

namespace graphstep {

/// How inference fared on one entry into a branch or a loop body.
struct SubgraphOutcome {
    NodeId node;  ///< The node of the outermost graph that holds it.
    /// Names the subgraph, the same in every iteration of the loops around it and at any input size.
    std::string site;
    std::string title;  ///< "its then_branch", or "inside it, at gate: its body".
    bool isBranch = false;
    std::string conflict;  ///< The first. Empty if there is none.
};

/// One outcome for each subgraph that has a conflict on every entry.
std::vector<SubgraphOutcome> failingSubgraphs(const std::vector<SubgraphOutcome>& outcomes);

/// Reports the subgraphs that cannot run, where their node has not. One in `failingAtAnySize` is a conflict, unless it
/// works at these sizes. Any other is a warning, since the model works as long as it is not entered.
void reportFailingSubgraphs(History& history, const std::vector<SubgraphOutcome>& outcomes,
                            const std::vector<SubgraphOutcome>& failingAtAnySize);

}  // namespace graphstep
