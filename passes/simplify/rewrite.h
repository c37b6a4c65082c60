#pragma once

#include "core/ir/history.h"

namespace graphstep {

/// What one step of Simplify did.
class Rewrite final : public Explanation {
public:
    std::string_view rule;
    /// The full name of the tensor that it was applied at.
    std::string tensor;
    /// How many rewrites came before it, in any graph.
    std::size_t number = 0;
    Sentence title;
    Sentence reason;

    /// "fold-pad:conv1_out", which stays the same when other rewrites are skipped.
    std::string key() const;
    StepText describe(const Revision& after) const override;
};

/// Null for a step of another kind.
const Rewrite* rewriteOf(const Step& step);

struct LocatedRewrite {
    SubgraphPath path;
    StepId step;
    const Rewrite* rewrite = nullptr;
};

/// Those of all graphs, in the order made.
std::vector<LocatedRewrite> rewritesOf(const Revision& end);

/// The nodes that one step removed or added, without constant nodes.
std::vector<NodeId> nodesRemovedBy(const History& history, StepId step);
std::vector<NodeId> nodesAddedBy(const History& history, StepId step);

/// None if the pass leaves the node, or never has it.
StepId stepThatRemoved(const History& history, NodeId node);
/// The steps that added the node or gave it new outputs, oldest first.
std::vector<StepId> stepsThatMade(const History& history, NodeId node);

/// What Simplify did, counted over all graphs. Constant nodes are left out, as weights are.
struct SimplifyCounts {
    struct Change {
        std::size_t before = 0;
        std::size_t after = 0;
    };

    explicit SimplifyCounts(const Revision& end);

    Change nodes;
    std::map<std::string, Change> operators;
    std::map<std::string_view, std::size_t> rewrites;  ///< By rule.
};

}  // namespace graphstep
